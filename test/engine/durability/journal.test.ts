import { appendFileSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import test from 'ava'
import { ByteBuffer } from '../../../src/codec/bytes.js'
import { disk } from '../../../src/engine/fs/disk.js'
import { pathOf } from '../../../src/engine/fs/file-names.js'
import { Journal } from '../../../src/engine/journal/journal.js'
import { logOf, readJournals, unflushed } from '../../../src/engine/journal/journal-reader.js'
import { RECORD_HEADER, sealRecord, SYNCED } from '../../../src/engine/journal/record.js'
import { LearnedLevel } from '../../../src/index.js'
import { scratchPath } from '../../support/scratch.js'
import { allOf, copyOf, entriesOf, pathEnding, puts, using } from './stores.js'

const BLOCK = 1 << 15

/** Writes a journal whose records have rows of these lengths, and returns its log's path. */
async function write(folder, first, lengths, sync = false) {
  mkdirSync(folder, { recursive: true })
  const journal = await Journal.create(pathOf(folder, first, 'journal'))
  for (const [place, length] of lengths.entries()) {
    const record = ByteBuffer.from(Buffer.alloc(RECORD_HEADER + length, place + 1))
    await journal.append(first + place, sealRecord(record, first + place, sync ? SYNCED : 0, []), false)
  }
  await journal.close()
  return logOf(journal.path)
}

function read(folder) {
  const journals = unflushed(readJournals(folder), 0)
  const lengths = journals.flatMap(({ records }) => records.map(({ rows }) => rows.length))
  return { lengths, damaged: journals.some(({ damage }) => damage) }
}

/** Reads a journal as if its log held these bytes. */
function readWith(folder, log) {
  const { readFile } = disk
  disk.readFile = () => log
  try {
    return read(folder)
  } finally {
    disk.readFile = readFile
  }
}

test('records are read back wherever they fall among the blocks of the log', async (t) => {
  for (let short = 30; short < 56; short++) {
    const folder = scratchPath()
    const lengths = [BLOCK - short, 0, 3 * BLOCK, 5]
    await write(folder, 1, lengths)
    t.deepEqual(read(folder), { lengths, damaged: false })
  }
})

/** A log, and its offsets that are worth harming: all of a short one, and those near the headers of a long one. */
async function sample(lengths) {
  const folder = scratchPath()
  const log = readFileSync(await write(folder, 1, lengths))
  const offsets = [...log.keys()].filter((at) => log.length < BLOCK || (at + 80) % BLOCK < 160 || at > log.length - 100)
  return { folder, log, offsets }
}

for (const lengths of [
  [10, 200, 0, 30],
  [BLOCK - 100, 2 * BLOCK, 20],
  [40, BLOCK],
]) {
  test(`no flipped bit loses one of ${lengths.join(', ')} bytes of records silently`, async (t) => {
    const { folder, log, offsets } = await sample(lengths)
    const silent = []
    for (const at of offsets) {
      for (let bit = 1; bit < 256; bit <<= 1) {
        log[at] ^= bit
        const result = readWith(folder, log)
        log[at] ^= bit
        if (!result.damaged && String(result.lengths) !== String(lengths)) silent.push([at, bit])
      }
    }
    t.deepEqual(silent, [])
  })

  test(`a log of ${lengths.join(', ')} bytes of records that is cut anywhere gives its whole ones`, async (t) => {
    const { folder, log, offsets } = await sample(lengths)
    let most = 0
    for (const at of offsets) {
      const result = readWith(folder, log.subarray(0, at))
      most = Math.max(most, result.lengths.length)
      t.deepEqual(result, { lengths: lengths.slice(0, most), damaged: false })
    }
    t.is(most, lengths.length - 1)
  })
}

test('zeros after the last record are not damage', async (t) => {
  const folder = scratchPath()
  appendFileSync(await write(folder, 1, [5, 6]), Buffer.alloc(2 * BLOCK))
  t.deepEqual(read(folder), { lengths: [5, 6], damaged: false })
})

test('a gap between journals ends the records, and is damage if a later one was synced', async (t) => {
  for (const sync of [false, true]) {
    const folder = scratchPath()
    const log = await write(folder, 1, [5, 6])
    await write(folder, 3, [7], sync)
    t.deepEqual(read(folder), { lengths: [5, 6, 7], damaged: false })
    truncateSync(log, readFileSync(log).length - 1)
    t.deepEqual(read(folder), { lengths: [5], damaged: sync })
    rmSync(dirname(log), { recursive: true })
    t.deepEqual(read(folder), { lengths: [], damaged: sync })
  }
})

const PAGE = 4096

/** What a crash leaves of these writes, a record each, and how long the log was when the last synced one had resolved. */
function crashAfter(writes, isSynced) {
  return using(scratchPath(), {}, async (db) => {
    const { queue, committer } = db.store.writeSide
    let syncedBytes = 0
    for (const [place, { key, value }] of writes.entries()) {
      await db.put(key, value, { sync: isSynced(place) })
      await queue.inTurn(() => committer.emptyIntake())
      if (isSynced(place)) syncedBytes = statSync(pathEnding(db.location, '.log')).size
    }
    return { folder: copyOf(db.location), syncedBytes }
  })
}

function withZeros(folder, from, to) {
  const copy = copyOf(folder)
  const log = readFileSync(pathEnding(copy, '.log'))
  writeFileSync(pathEnding(copy, '.log'), log.fill(0, from, Math.min(to, log.length)))
  return copy
}

for (const valueBytes of [20, 6000]) {
  const writes = puts(valueBytes > PAGE ? 16 : 400, 'v'.repeat(valueBytes))
  const half = writes.length / 2

  test(`zeros in any unsynced page of ${valueBytes}-byte writes cost only unsynced writes`, async (t) => {
    const { folder, syncedBytes } = await crashAfter(writes, (place) => place === half - 1)
    const { size } = statSync(pathEnding(folder, '.log'))
    for (let page = syncedBytes - (syncedBytes % PAGE); page < size; page += PAGE) {
      for (const end of [page + PAGE, size]) {
        const copy = withZeros(folder, Math.max(page, syncedBytes), end)
        t.deepEqual((await LearnedLevel.verify(copy, { threads: 0 })).damage, [])
        const kept = await allOf(copy, { readOnly: true })
        t.true(kept.length >= half && kept.length < writes.length)
        t.deepEqual(kept, entriesOf(writes.slice(0, kept.length)))
        t.deepEqual(await allOf(copy), kept)
      }
    }
  })

  test(`zeros in a page of ${valueBytes}-byte writes that were synced are damage`, async (t) => {
    for (const isSynced of [() => true, (place) => place === writes.length - 1]) {
      const { folder, syncedBytes } = await crashAfter(writes, isSynced)
      for (let page = 0; page + PAGE < syncedBytes - 2 * (valueBytes + 100); page += 3 * PAGE) {
        const { cause } = await t.throwsAsync(allOf(withZeros(folder, page, page + PAGE), { readOnly: true }))
        t.is(cause.code, 'LEVEL_CORRUPTION')
      }
    }
  })
}

test('zeros in writes that a sync took from the intake are damage', async (t) => {
  const folder = await using(scratchPath(), {}, async (db) => {
    for (const { key, value } of puts(400, 'lone')) await db.put(key, value)
    await db.put('last', 'write', { sync: true })
    return copyOf(db.location)
  })
  const { cause } = await t.throwsAsync(allOf(withZeros(folder, PAGE, 2 * PAGE), { readOnly: true }))
  t.is(cause.code, 'LEVEL_CORRUPTION')
})

test.serial("on macOS a synced write goes through Node's sync, which reaches the drive", async (t) => {
  const [sync, platform] = [disk.sync.bind(disk), Object.getOwnPropertyDescriptor(process, 'platform')]
  const synced = []
  await using(scratchPath(), {}, async (db) => {
    disk.sync = (file) => sync(file).then(() => synced.push(file.path))
    Object.defineProperty(process, 'platform', { value: 'darwin' })
    await db.put('a', '1', { sync: true }).finally(() => {
      disk.sync = sync
      Object.defineProperty(process, 'platform', platform)
    })
    t.deepEqual(synced, [pathEnding(db.location, '.log')])
  })
})
