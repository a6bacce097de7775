// The sequence layout finds its spectrum, and the k-mers that a class lacks, without sorting them all. Its reports must be
// those of the row layout, under every filter.
import test from 'ava'
import { KmerLevel } from '../../src/index.js'
import { seededRandom } from '../../src/models/random.js'
import { randomBases, reverseComplement, textOf } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'

const UNIT = randomBases(300, 1)
const HALF = randomBases(140, 2)

/** Changed copies on both strands, whose number decides whether their seeds are heavy, among ties and palindromes. */
function genome(seed, copies) {
  const random = seededRandom(seed)
  const changed = () => UNIT.replace(/./g, (base) => (random() < 0.01 ? 'ACGTN'[Math.floor(5 * random())] : base))
  const repeats = Array.from({ length: copies }, (_, copy) => (copy % 3 ? changed() : reverseComplement(changed())))
  const tandem = [1, 2, 3, 5, 8].map((period) => randomBases(period, period).repeat((30 + 5 * copies) / period))
  const ties = [...tandem, 'AT'.repeat(20), HALF + reverseComplement(HALF)]
  const pieces = [...repeats, ...ties, ...ties.map(reverseComplement)]
  return [{ name: 'one', sequence: pieces.map((piece, i) => piece + randomBases(i, 100 * seed + i)).join('') }]
}

const FILTERS = [
  {},
  { class: 'few' },
  { class: 'many', lower: 2, upper: 40, high: 5 },
  { class: ['few', 'many'] },
  { notClass: 'few' },
  { class: 'few', notClass: 'many' },
  { class: 'few', notClass: 'few' },
  { class: 'many', notClass: ['few', 'twin'], lower: 2 },
  { class: ['few', 'many'], notClass: 'twin' },
  { notClass: ['many', 'twin'] },
]

/** Dumps are slow, and take one way until there is a write and another after it. */
const DUMPED_STEPS = ['an appended load', 'a load after them']

async function reportsOf(db, filter, step) {
  const dumps = DUMPED_STEPS.includes(step) ? [filter, { ...filter, positions: true }] : []
  return [await db.histo(filter), ...(await Promise.all(dumps.map((options) => textOf(db.dump(options)))))]
}

const STEPS = {
  loads: async (db, layout) => {
    await db.index(genome(1, 3), { class: 'few', layout })
    await db.index(genome(2, 50), { class: 'many', layout })
    await db.index(genome(3, 1), { class: 'other', layout })
    await db.index(genome(6, 40), { class: 'twin', layout })
  },
  'an appended load': (db, layout) => db.index(genome(4, 2), { class: 'many', append: true, layout, onWarning() {} }),
  writes: async (db) => {
    const kmer = (offset) => UNIT.slice(offset, offset + db.k)
    await Promise.all([db.del(kmer(0)), db.put(kmer(1), [1, 2]), db.put(kmer(2), []), db.append(kmer(3), [5])])
    await db.append(randomBases(db.k, 7), [1, 2, 3], { class: 'notes' })
  },
  'a load after them': (db, layout) =>
    db.index([{ name: 'unit', sequence: UNIT }], { class: 'few', append: true, layout }),
  compaction: (db) => db.compact(),
  'a removal': (db) => db.removeClass('other'),
  'a small load of rows': (db) => db.index(genome(5, 1), { class: 'small', layout: 'rows' }),
  'a large load of rows': (db) =>
    db.index([{ name: 'large', sequence: randomBases(9000, 6) + UNIT }], { layout: 'rows' }),
}

const SETTINGS = [
  ...[5, 12, 21, 22, 31, 32, 33, 64, 255].map((k) => ({ k, canonical: true })),
  ...[8, 31, 40].map((k) => ({ k, canonical: false })),
]

for (const settings of SETTINGS) {
  test.serial(`both layouts give the same reports, with ${JSON.stringify(settings)}`, async (t) => {
    const [packed, rows] = [1, 2].map(() => new KmerLevel(scratchPath(), { ...settings, threads: 0 }))
    await Promise.all([packed.open(), rows.open()])
    for (const [name, step] of Object.entries(STEPS)) {
      await Promise.all([step(packed, 'sequence'), step(rows, 'rows')])
      for (const filter of FILTERS)
        t.deepEqual(
          await reportsOf(packed, filter, name),
          await reportsOf(rows, filter, name),
          `after ${name}: ${JSON.stringify(filter)}`,
        )
    }
    t.true((await rows.histo()).length > 5)
    await Promise.all([packed.close(), rows.close()])
  })
}

test.serial('so they do on several threads, across pages', async (t) => {
  const long = randomBases(200_000, 8)
  const records = [
    ...genome(1, 50),
    { name: 'long', sequence: long },
    { name: 'back', sequence: reverseComplement(long) },
  ]
  const spectra = []
  for (const layout of ['sequence', 'rows'] as const) {
    const db = new KmerLevel(scratchPath(), { canonical: true, threads: 2 })
    await db.index(records, { layout })
    spectra.push(await db.histo())
    await db.close()
  }
  t.deepEqual(spectra[0], spectra[1])
})

test.serial('a strain has the k-mers over its changed bases to itself, on any thread', async (t) => {
  const ancestor = randomBases(1_100_000, 9)
  // At the ends, and on both sides of where pages meet.
  const changes = [0, 65_535, 131_072, 196_620, 700_000, ancestor.length - 1]
  const strain = ancestor.split('')
  for (const at of changes) strain[at] = strain[at] === 'A' ? 'C' : 'A'
  const starts = changes.flatMap((at) => Array.from({ length: 31 }, (_, before) => at - before))
  const expected = starts.filter((start) => start >= 0 && start + 31 <= ancestor.length).sort((a, b) => a - b)
  for (const threads of [0, 2]) {
    const db = new KmerLevel(scratchPath(), { k: 31, canonical: true, threads })
    await db.index([{ name: 'ancestor', sequence: reverseComplement(ancestor) }], { class: 'ancestor' })
    await db.index([{ name: 'strain', sequence: strain.join('') }], { class: 'strain' })
    await db.index([{ name: 'copy', sequence: strain.join('').slice(699_000, 701_000) }], { class: 'unnamed' })
    const lines = await textOf(db.dump({ class: 'strain', notClass: 'ancestor', positions: true }))
    const found = lines.match(/(?<=^strain\t)\d+/gm).map(Number)
    t.deepEqual(
      found.sort((a, b) => a - b),
      expected,
    )
    await db.close()
  }
})

test.serial('a k-mer that was deleted from a class no longer excludes', async (t) => {
  const db = new KmerLevel(scratchPath(), { k: 31, threads: 0 })
  await db.index([{ name: 'old', sequence: UNIT }], { class: 'old' })
  await db.del(UNIT.slice(5, 36))
  await db.index([{ name: 'new', sequence: UNIT }], { class: 'new' })
  t.is(await textOf(db.dump({ class: 'new', notClass: 'old' })), `${UNIT.slice(5, 36)} 1\n`)
  await db.close()
})

test.serial('nor does one that was cleared', async (t) => {
  const db = new KmerLevel(scratchPath(), { k: 31, threads: 0 })
  await db.index([{ name: 'first', sequence: UNIT }], { class: 'old' })
  await db.clear()
  await db.index([{ name: 'second', sequence: UNIT.slice(1) }], { class: 'old', append: true })
  await db.index([{ name: 'new', sequence: UNIT }], { class: 'new' })
  t.is(await textOf(db.dump({ class: 'new', notClass: 'old' })), `${UNIT.slice(0, 31)} 1\n`)
  await db.close()
})
