// The files of sequence names: how they are merged, purged and repaired.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { KmerLevel, LearnedLevel } from '../../src/index.js'
import { filesOf, flipByte, pathEnding } from '../engine/durability/stores.js'
import { outputOf } from '../support/cli.js'
import { randomBases } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'

const OPTIONS = { k: 21, threads: 0 }
const record = (name, seed) => ({ name, sequence: randomBases(40, seed) })
const kmerOf = ({ sequence }) => sequence.slice(3, 24)
const pageFiles = (folder) => readdirSync(folder).filter((name) => name.endsWith('.pages'))
const holds = (folder, text) => filesOf(folder).some((name) => readFileSync(join(folder, name)).includes(text))

for (const [way, compact] of Object.entries({
  call: (db) => db.compact(),
  command: (db) =>
    db
      .close()
      .then(() => outputOf(['compact', db.location]))
      .then(() => db.open()),
})) {
  test(`the names of a removed genome are gone after the compact ${way}, and the others keep their places`, async (t) => {
    const db = new KmerLevel(scratchPath(), OPTIONS)
    const records = [record('first', 1), record('patient-4711', 2), record('last', 3)]
    await db.index(records, { classPerSequence: true })
    await db.removeClass('patient-4711')
    const before = db.sequences()
    t.true(holds(db.location, 'patient-4711'))
    await compact(db)
    const copy = scratchPath()
    await db.backup(copy)
    t.deepEqual([holds(db.location, 'patient-4711'), holds(copy, 'patient-4711')], [false, false])
    t.deepEqual(db.sequences(), before)
    t.deepEqual(
      [39, 40, 79, 80].map((position) => db.resolve(position)?.sequence),
      ['first', undefined, undefined, 'last'],
    )
    t.deepEqual(db.locate(kmerOf(records[2])), [{ class: 'last', sequence: 'last', offset: 3, strand: '+' }])
    await db.close()
  })
}

test('many loads leave few files, and a reader keeps its names whatever the writer removes', async (t) => {
  const db = new KmerLevel(scratchPath(), OPTIONS)
  const records = Array.from({ length: 60 }, (_, i) => record(`genome-${i}`, i + 1))
  for (const one of records) await db.index([one], { classPerSequence: true })
  t.true(pageFiles(db.location).length <= 24)
  const reader = new KmerLevel(db.location, { readOnly: true })
  await reader.open()
  for (const { name } of records.slice(0, 40)) await db.removeClass(name)
  await db.compact()
  // One of names, and one of bases.
  t.is(pageFiles(db.location).length, 2)
  const namesFrom = (store) => records.flatMap((one) => store.locate(kmerOf(one)).map(({ sequence }) => sequence))
  t.deepEqual(
    namesFrom(reader),
    records.map(({ name }) => name),
  )
  t.deepEqual(
    namesFrom(db),
    records.slice(40).map(({ name }) => name),
  )
  await Promise.all([db.close(), reader.close()])
})

async function storeOf(records) {
  const db = new KmerLevel(scratchPath(), OPTIONS)
  await db.index(records, { class: 'contigs' })
  await db.close()
  return db
}

test("sound pages of names are damage in another store's file, or in each other's places", async (t) => {
  const contigs = (letter) => Array.from({ length: 1024 }, (_, i) => record(`${letter}${1000 + i}`, i + 1))
  const [ours, theirs] = [await storeOf(contigs('a')), await storeOf(contigs('b'))]
  const path = pathEnding(ours.location, '.pages')
  const pages = readFileSync(path)
  const swapped = Buffer.concat([pages.subarray(pages.length / 2), pages.subarray(0, pages.length / 2)])
  for (const bytes of [swapped, readFileSync(pathEnding(theirs.location, '.pages'))]) {
    writeFileSync(path, bytes)
    await t.throwsAsync(LearnedLevel.verify(ours.location), { code: 'LEVEL_CORRUPTION', message: /\.pages/ })
    await ours.open()
    t.throws(() => ours.resolve(0), { code: 'LEVEL_CORRUPTION' })
    await ours.close()
  }
})

test('repair keeps the sound pages of names', async (t) => {
  const records = Array.from({ length: 1024 }, (_, i) => record(`contig-${i}`, i + 1))
  const db = await storeOf(records)
  flipByte(pathEnding(db.location, '.pages'), 10)
  const [{ lost, outcome }] = (await LearnedLevel.verify(db.location, { repair: true })).damage
  t.true(lost)
  t.regex(outcome, /some of the sequences of contigs are lost/)
  await db.open()
  for (const _ of ['as repaired', 'compacted']) {
    t.throws(() => db.locate(kmerOf(records[0])), { message: /lost in a repair/ })
    t.is(db.locate(kmerOf(records[1000]))[0].sequence, 'contig-1000')
    await db.index([record('another', 5000)], { class: 'more', append: true }).then(() => db.compact())
  }
  await db.close()
})

test('a reader without the names still counts', async (t) => {
  const { location } = await storeOf([record('only', 1)])
  rmSync(pathEnding(location, '.pages'))
  const reader = new KmerLevel(location, { readOnly: true })
  await reader.open()
  t.is(reader.count(kmerOf(record('only', 1))), 1)
  t.throws(() => reader.sequences(), { code: 'LEVEL_CORRUPTION', message: /missing/ })
  await reader.close()
})
