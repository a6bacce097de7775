// A merge of whole stores must answer as one store that was given the same loads in the same order.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'ava'
import { KmerLevel, LearnedLevel } from '../../../src/index.js'
import { outputOf } from '../../support/cli.js'
import { randomBases, reverseComplement, textOf } from '../../support/dna.js'
import { scratchPath } from '../../support/scratch.js'

const COMMON = randomBases(200, 100)
const REPEAT = randomBases(7, 101).repeat(70)

function genome(seed, length) {
  const common = seed % 2 === 0 ? COMMON : reverseComplement(COMMON)
  return [
    { name: 'one', sequence: `${randomBases(length, seed + 1)}N${common}` },
    { name: `two of ${seed}`, sequence: REPEAT.slice(0, seed % 3 === 0 ? 60 : undefined) },
  ]
}

const load =
  (seed, options = {}, length = 300) =>
  (db) =>
    db.index(genome(seed, length), { class: `g${seed}`, onWarning() {}, ...options })
const rows = { layout: 'rows' }

async function using(folder, options, work) {
  const db = new KmerLevel(folder, { threads: 0, ...options })
  await db.open()
  try {
    return await work(db)
  } finally {
    await db.close()
  }
}

async function build(steps, options = {}) {
  const folder = scratchPath()
  await using(folder, options, async (db) => {
    for (const step of steps) await step(db)
  })
  return folder
}

async function answersOf(db) {
  const read = [COMMON, REPEAT, ...[0, 1, 2, 3].map((seed) => genome(seed, 300)[0].sequence)].join('N')
  const { counts } = await db.stats()
  const answers = [db.classes(), await db.histo(), [...db.counts(read)], await textOf(db.dump({ positions: !counts }))]
  for (const name of db.classes()) answers.push(db.counts(read, { class: name }).join())
  if (counts) return JSON.stringify(answers)
  const { positions, strands } = db.scan(read)
  return JSON.stringify([...answers, db.sequences(), positions.join(), strands.join()])
}

const twoClasses = (db) => db.index(genome(9, 300), { classPerSequence: true })
const CASES = {
  'sequence stores': { stores: [[load(0)], [load(1)], [load(2)]], options: { canonical: true } },
  'row stores': { stores: [[load(0, rows)], [load(1, rows)]], options: { k: 12, canonical: true } },
  'counts stores': { stores: [[load(0), load(0, { append: true })], [load(1)]], options: { counts: true } },
  'both layouts, and an empty store': {
    stores: [[load(0, rows)], [], [load(1), load(2, rows), load(1, { append: true })], [load(3)]],
    options: { k: 40 },
  },
  'stores with removed classes': {
    stores: [
      [load(0), load(1), (db) => db.compact(), (db) => db.removeClass('g0')],
      [twoClasses, load(2), load(2, { replace: true }), (db) => db.removeClass('one')],
    ],
    options: { canonical: true },
  },
  'more stores than one group': { stores: Array.from({ length: 27 }, (_, seed) => [load(seed)]), options: {} },
}

for (const [title, { stores, options }] of Object.entries(CASES)) {
  test.serial(`a merge of ${title} answers as one store`, async (t) => {
    const sources = []
    for (const steps of stores) sources.push(await build(steps, options))
    const [merged, single] = [await build([(db) => db.merge(sources)]), await build(stores.flat(), options)]
    const later = async (db) => {
      await db.del(COMMON.slice(0, db.k))
      await load(50)(db)
      await db.removeClass('g1')
      await db.compact()
    }
    for (const change of [async () => {}, later]) {
      const answers = (folder) => using(folder, {}, (db) => change(db).then(() => answersOf(db)))
      t.is(await answers(merged), await answers(single))
      t.deepEqual((await LearnedLevel.verify(merged, { threads: 0 })).damage, [])
    }
  })
}

test.serial('the command merges on several threads, and keeps the bases', async (t) => {
  const steps = [load(0, {}, 1_200_000), load(1, {}, 900_000), load(2, rows, 300_000)]
  const sources = []
  for (const step of steps) sources.push(await build([step]))
  const merged = scratchPath()
  await outputOf(['merge', merged, ...sources, '-t', 2])
  const read = [genome(0, 1_200_000), genome(1, 900_000), genome(2, 300_000)].map(([{ sequence }]) => sequence)
  const positionsIn = (folder) => using(folder, {}, (db) => Buffer.from(db.scan(read.join('N')).positions.buffer))
  t.true((await positionsIn(merged)).equals(await positionsIn(await build(steps))))
  t.true((await using(merged, {}, async (db) => db.sequence('one', { class: 'g1' }))) === read[1])
})

test.serial('what cannot be joined is refused, and leaves the store empty', async (t) => {
  const first = await build([load(0)])
  const kmer = COMMON.slice(0, 31)
  const plain = new LearnedLevel(scratchPath())
  await plain.open().then(() => plain.close())
  const damaged = await build([load(1)])
  const table = join(
    damaged,
    readdirSync(damaged).find((name) => name.endsWith('.table')),
  )
  writeFileSync(table, readFileSync(table).fill(0xff, 20, 24))
  const live = new KmerLevel(await build([load(1)]), { threads: 0 })
  await live.del(kmer)
  const changed = /changed by put, del, append or clear/
  const cases = [
    [first, /both have a class g0/],
    [await build([load(1)], { k: 25 }), /k=31 and k=25/],
    [await build([load(1)], { canonical: true }), /canonical=false and canonical=true/],
    [await build([load(1)], { counts: true }), /counts=false and counts=true/],
    [await build([load(1), (db) => db.del(kmer)]), changed],
    [await build([load(1, rows), (db) => db.del(kmer)]), changed],
    [await build([load(1, rows), (db) => db.put(kmer, [1])]), changed],
    [await build([(db) => db.append(kmer, [1], { class: 'notes' })]), changed],
    [await build([load(1), (db) => db.clear()]), changed],
    [live.location, changed],
    [plain.location, /not k-mers/],
    [scratchPath(), /does not exist/],
    [damaged, /is damaged/],
  ]
  await using(scratchPath(), {}, async (db) => {
    const files = readdirSync(db.location)
    for (const [second, message] of cases) await t.throwsAsync(db.merge([first, second]), { message })
    t.deepEqual([db.classes(), readdirSync(db.location)], [[], files])
    await db.merge([first])
    t.is(db.count(kmer), 1)
    await t.throwsAsync(db.merge([damaged]), { message: /is not empty/ })
  })
  await live.close()
})

test('no source gives its taxonomy to the merged store', async (t) => {
  const folders = [scratchPath(), scratchPath()]
  for (const [seed, folder] of folders.entries()) {
    await using(folder, { k: 21 }, async (db) => {
      await load(seed)(db)
      await db.setTaxonomy({ [`g${seed}`]: `Bacteria;Genus${seed}` })
    })
  }
  await using(scratchPath(), {}, async (db) => {
    await db.merge(folders)
    t.deepEqual(
      db.taxonomy().children.map(({ name }) => name),
      ['g0', 'g1'],
    )
  })
})
