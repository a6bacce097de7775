import { spawnSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import test from 'ava'
import { gunzip } from '../../src/io/gzip.js'
import { Input } from '../../src/io/input.js'
import { seededRandom } from '../../src/models/random.js'
import { bgzipBlocks, bgzipWithoutEnd } from '../support/compressed.js'
import { scratchPath } from '../support/scratch.js'

const random = seededRandom(1)
const large = Buffer.from(Uint8Array.from({ length: 1_500_000 }, () => 32 + random() * 90))

function file(...parts) {
  const path = scratchPath('input.txt')
  writeFileSync(path, Buffer.concat(parts.map((part) => Buffer.from(part))))
  return path
}

async function gather(chunks) {
  const copies = []
  for await (const chunk of chunks) copies.push(Buffer.from(chunk))
  return Buffer.concat(copies)
}

async function* cutAt(data, at) {
  yield* [data.subarray(0, at), data.subarray(at)].filter((part) => part.length > 0)
}

test('plain, gzip and bgzip files give their bytes, and count those they used', async (t) => {
  for (const reuseChunks of [false, true]) {
    for (const data of [Buffer.alloc(0), Buffer.from('a'), large]) {
      for (const stored of [data, gzipSync(data), Buffer.concat(bgzipBlocks(data))]) {
        const input = new Input(file(stored), { reuseChunks })
        t.true(data.equals(await gather(input)))
        t.deepEqual([input.consumed, input.size], [stored.length, stored.length])
      }
    }
  }
})

test('chunks stay valid by default', async (t) => {
  const chunks = []
  for await (const chunk of new Input(file(large))) chunks.push(chunk)
  t.true(large.equals(Buffer.concat(chunks)))
})

test('every member is read and zero padding is ignored, wherever a chunk ends', async (t) => {
  const joined = Buffer.concat([...bgzipBlocks('one ', 2), gzipSync(''), gzipSync('two'), Buffer.alloc(5)])
  for (let at = 0; at < joined.length; at++)
    t.is(String(await gather(gunzip(cutAt(joined, at), 'x', t.fail))), 'one two')
})

test('bytes after the last member are refused, wherever a chunk ends', async (t) => {
  for (const rest of [Buffer.from('text'), Buffer.from('t'), Buffer.concat([Buffer.alloc(3), gzipSync('two')])]) {
    const joined = Buffer.concat([gzipSync('one'), rest])
    for (let at = 0; at < joined.length; at++) {
      await t.throwsAsync(gather(gunzip(cutAt(joined, at), 'x', t.fail)), { code: 'LEARNED_BAD_INPUT' })
    }
  }
})

test('every end inside a gzip member is refused', async (t) => {
  for (const members of [[gzipSync('some text')], bgzipBlocks('some text', 5)]) {
    for (const [place, member] of members.entries()) {
      for (let length = 2; length < member.length; length++) {
        const path = file(...members.slice(0, place), member.subarray(0, length))
        await t.throwsAsync(gather(new Input(path)), { message: /input.txt.*truncated/ })
      }
    }
  }
})

test('bgzip with no empty last block is read, with a warning', async (t) => {
  const warnings = []
  const onWarning = (message) => warnings.push(message)
  t.true(large.equals(await gather(new Input(file(...bgzipBlocks(large)), { onWarning }))))
  t.deepEqual(warnings, [])
  t.true(large.equals(await gather(new Input(file(bgzipWithoutEnd(large)), { onWarning }))))
  t.regex(warnings.join('\n'), /^\S+input.txt has no bgzip end block.*$/)
})

test('a changed byte in gzip data is refused', async (t) => {
  const damaged = gzipSync(large)
  damaged[700_000] ^= 1
  await t.throwsAsync(gather(new Input(file(damaged))), { message: /corrupt/ })
})

test('what cannot be read is named', async (t) => {
  const folder = scratchPath('folder')
  mkdirSync(folder)
  const cases = [
    [folder, /is a folder/],
    [scratchPath('absent'), /absent does not exist/],
    [file(Buffer.from('fd377a585a000004', 'hex')), /xz/],
    [file(Buffer.from('28b52ffd2404', 'hex')), /zstd/],
    [file('BZh91AY&SY....'), /bzip2/],
    [file(...bgzipBlocks('BAM\x01........')), /BAM/],
    [file(gzipSync(gzipSync('text'))), /twice/],
  ]
  for (const [path, message] of cases) {
    await t.throwsAsync(gather(new Input(path)), { code: 'LEARNED_BAD_INPUT', message })
  }
})

test('an abort stops the reading', async (t) => {
  const input = new Input(file(gzipSync(large)), { signal: AbortSignal.abort() })
  await t.throwsAsync(gather(input), { code: 'LEVEL_ABORTED' })
})

test('- is stdin, compressed or not', (t) => {
  const script = `import { Input } from '${new URL('../../src/io/input.js', import.meta.url).href}'
    for await (const chunk of new Input('-')) process.stdout.write(chunk)`
  for (const input of [large, gzipSync(large)]) {
    const { stdout } = spawnSync(process.execPath, ['--input-type=module', '-e', script], { input, maxBuffer: 1 << 24 })
    t.true(large.equals(stdout))
  }
})
