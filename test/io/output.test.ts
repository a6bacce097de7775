import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import test from 'ava'
import { OutputFile } from '../../src/io/output.js'
import { scratchPath } from '../support/scratch.js'

async function written(path, parts) {
  const file = await OutputFile.create(path)
  for (const part of parts) await file.write(Buffer.from(part))
  return file
}

test('a file appears once finished, with its writes in order, compressed if named .gz', async (t) => {
  for (const parts of [[], [''], 'many small writes'.split('')]) {
    for (const name of ['out.txt', 'out.gz']) {
      const path = scratchPath(name)
      const file = await written(path, parts)
      t.false(existsSync(path))
      await file.finish()
      await file.discard()
      t.is(String(name.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path)), parts.join(''))
    }
  }
})

test('a discarded file leaves the older one and nothing else', async (t) => {
  const folder = scratchPath('folder')
  mkdirSync(folder)
  writeFileSync(join(folder, 'out'), 'older')
  await (await written(join(folder, 'out'), 'newer text'.split(''))).discard()
  t.deepEqual(readdirSync(folder), ['out'])
  t.is(readFileSync(join(folder, 'out'), 'utf8'), 'older')
})

test('a link stays a link', async (t) => {
  const [target, link] = [scratchPath('target'), scratchPath('link')]
  writeFileSync(target, 'older')
  symlinkSync(target, link)
  await (await written(link, ['newer'])).finish()
  t.true(lstatSync(link).isSymbolicLink())
  t.is(readFileSync(target, 'utf8'), 'newer')
})

test('a path that cannot be written is named', async (t) => {
  await t.throwsAsync(OutputFile.create(join(scratchPath('absent'), 'out')), {
    message: /absent\/out cannot be written: ENOENT: no such file or directory$/,
  })
})
