// Small writes resolve once they are in the journal's intake, and reach LevelDB later.
import './in-memory.js'
import { cpSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import test from 'ava'
import { ClassicLevel } from 'classic-level'
import { disk } from '../../../src/engine/fs/disk.js'
import { hasOlderFormat } from '../../../src/engine/recovery/recovery.js'
import { Journal } from '../../../src/engine/journal/journal.js'
import { readJournals } from '../../../src/engine/journal/journal-reader.js'
import { RECORD_HEADER } from '../../../src/engine/journal/record.js'
import { KmerLevel, LearnedLevel } from '../../../src/index.js'
import { fixturesOf } from '../../format/contents.js'
import { scratchPath } from '../../support/scratch.js'
import { allOf, copyOf, entriesOf, filesOf, flipByte, pathEnding, puts, using } from './stores.js'

const SECTOR = 512
const WRITES = puts(40, 'lone')
const ENTRY_BYTES = 49

const hasIntake = (folder) => filesOf(folder).some((name) => name.endsWith('.intake'))

async function putEach(db, writes) {
  for (const { key, value } of writes) await db.put(key, value)
}

/** The first write is in LevelDB's log, and the others are in the intake. */
const crashed = await using(scratchPath(), {}, async (db) => {
  await putEach(db, WRITES)
  return copyOf(db.location)
})
const INTAKE = pathEnding(crashed, '.intake')

/** How many writes are read, and whether damage is seen, if the intake holds these bytes. */
function readWith(bytes) {
  const { readFile } = disk
  disk.readFile = (path) => (path === INTAKE ? bytes : readFile(path))
  try {
    const [{ records, damage }] = readJournals(crashed)
    return { writes: records.length, damaged: damage !== undefined }
  } finally {
    disk.readFile = readFile
  }
}

const writesBefore = (offset) => 1 + Math.floor(offset / ENTRY_BYTES)

test.serial('a reader, a writer and verify all find the writes of an intake', async (t) => {
  t.is(statSync(INTAKE).size, (WRITES.length - 1) * ENTRY_BYTES)
  t.deepEqual(await allOf(crashed, { readOnly: true }), entriesOf(WRITES))
  t.deepEqual(await allOf(copyOf(crashed)), entriesOf(WRITES))
  t.like(await LearnedLevel.verify(crashed), { journalRecords: WRITES.length, damage: [] })
})

test.serial('every flipped bit is damage, and a cut or a blank sector costs only the writes from there on', (t) => {
  const sound = readFileSync(INTAKE)
  for (let at = 0; at < sound.length; at++) {
    const writes = writesBefore(at)
    t.deepEqual(readWith(sound.subarray(0, at)), { writes, damaged: false })
    for (let bit = 1; bit < 256; bit <<= 1) {
      const flipped = Buffer.from(sound).fill(sound[at] ^ bit, at, at + 1)
      t.deepEqual(readWith(flipped), { writes, damaged: true })
    }
    if (at % SECTOR !== 0 && at % ENTRY_BYTES !== 0) continue
    const sectorEnd = Math.min(sound.length, at - (at % SECTOR) + SECTOR)
    t.deepEqual(readWith(Buffer.from(sound).fill(0, at, sectorEnd)), { writes, damaged: false })
  }
})

test.serial("a sound entry is damage in another's place", (t) => {
  const bytes = readFileSync(INTAKE)
  bytes.copy(bytes, 5 * ENTRY_BYTES, 0, ENTRY_BYTES)
  t.deepEqual(readWith(bytes), { writes: 6, damaged: true })
})

test.serial('damage stops the store from opening, and repair keeps the writes before it', async (t) => {
  const folder = copyOf(crashed)
  flipByte(pathEnding(folder, '.intake'), 10 * ENTRY_BYTES + 20)
  for (const readOnly of [true, false]) {
    const { cause } = await t.throwsAsync(allOf(folder, { readOnly }))
    t.is(cause.code, 'LEVEL_CORRUPTION')
    t.regex(cause.message, /\.journal is damaged: a write in 2\.intake/)
  }
  t.like((await LearnedLevel.verify(folder, { repair: true })).damage, [{ lost: true }])
  t.deepEqual(await allOf(folder), entriesOf(WRITES.slice(0, 11)))
})

test.serial('an intake that outlives its record is not applied twice', async (t) => {
  await using(scratchPath(), {}, async (db) => {
    for (const part of 'abc') await db.append('key', part)
    const intake = pathEnding(db.location, '.intake')
    const bytes = readFileSync(intake)
    await db.append('key', 'd', { sync: true })
    const folder = copyOf(db.location)
    writeFileSync(join(folder, relative(db.location, intake)), bytes)
    t.deepEqual(await allOf(folder), [['key', 'abcd']])
  })
})

test.serial('no journal follows on from an intake, even after a recovery that was interrupted', async (t) => {
  // The power failed after the intake had become record 2, and it spared the next journal but not that record.
  const later = await using(scratchPath(), {}, async (db) => {
    await putEach(db, WRITES)
    await db.flush()
    await db.put('later', 'write')
    return dirname(pathEnding(copyOf(db.location), '.log'))
  })
  const folder = copyOf(crashed)
  truncateSync(pathEnding(folder, '.intake'), 4 * ENTRY_BYTES)
  for (let recoveries = 0; recoveries < 2; recoveries++) {
    cpSync(later, join(folder, '000003.journal'), { recursive: true })
    for (const readOnly of [true, false]) t.deepEqual(await allOf(folder, { readOnly }), entriesOf(WRITES.slice(0, 5)))
  }
})

test.serial('every write reaches LevelDB once, in order, and in few records', async (t) => {
  const { append } = Journal.prototype as { append }
  t.teardown(() => (Journal.prototype.append = append))
  const records = []
  Journal.prototype.append = function (sequence, record, sync) {
    records.push(record.toString('latin1', RECORD_HEADER))
    return append.call(this, sequence, record, sync)
  }
  const writes = puts(20_000, 'lone')
  await using(scratchPath(), { writeBufferSize: 400_000 }, (db) => putEach(db, writes))
  t.is(String(records.join('').match(/lone key-\d+/g)), String(writes.map(({ value }) => value)))
  t.true(records.length < 50)
})

test.serial('a flush at close that sorts in several segments keeps the parts of each key in order', async (t) => {
  const folder = scratchPath()
  const parts = Array.from({ length: 10_000 }, (_, i) => `${i},`.padEnd(1000, '.'))
  await using(folder, {}, async (db) => {
    for (const [i, part] of parts.entries()) await (i === 5000 ? db.put('0', part) : db.append(String(i % 2), part))
  })
  const joined = (from) => parts.filter((_, i) => i >= from && i % 2 === from % 2).join('')
  t.true(String(await allOf(folder)) === String(['0', joined(5000), '1', joined(1)]))
})

test.serial('an idle store gives LevelDB its last writes without being asked', async (t) => {
  await using(scratchPath(), {}, async (db) => {
    await putEach(db, WRITES)
    await setTimeout(1100)
    await db.store.writeSide.queue.inTurn(async () => {})
    t.false(hasIntake(db.location))
    const level = new ClassicLevel(dirname(pathEnding(copyOf(db.location), '.log')))
    t.is((await level.values().all()).join('').match(/lone key-\d+/g).length, WRITES.length)
    await level.close()
  })
})

test.serial('a loop of small writes gives timers their turns', async (t) => {
  await using(scratchPath(), {}, async (db) => {
    await putEach(db, WRITES.slice(0, 2))
    let fired = false
    void setTimeout(1).then(() => (fired = true))
    // Too few to fill the intake, which would give a turn by itself.
    for (let i = 0; i < 100; i++) {
      await db.put('key', 'value')
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.2)
    }
    t.true(fired)
  })
})

test.serial('a store of format 1 has no intake until its manifest would turn release 0.1.0 away', async (t) => {
  const folder = copyOf(join(fixturesOf(1), 'counts'))
  const db = new KmerLevel(folder)
  await db.open()
  t.true(hasOlderFormat(folder))
  for (let i = 0; i < 2; i++) await db.del('A'.repeat(db.k))
  t.deepEqual([hasIntake(folder), hasOlderFormat(folder)], [true, false])
  await db.close()
})
