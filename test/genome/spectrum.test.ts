// The sequence layout finds its spectrum without sorting. It must be that of the row layout, under every filter.
import test from 'ava'
import { KmerLevel } from '../../src/index.js'
import { seededRandom } from '../../src/models/random.js'
import { randomBases, reverseComplement } from '../support/dna.js'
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
]

const STEPS = {
  loads: async (db, layout) => {
    await db.index(genome(1, 3), { class: 'few', layout })
    await db.index(genome(2, 50), { class: 'many', layout })
    await db.index(genome(3, 1), { class: 'other', layout })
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
  test.serial(`both layouts have one spectrum, with ${JSON.stringify(settings)}`, async (t) => {
    const [packed, rows] = [1, 2].map(() => new KmerLevel(scratchPath(), { ...settings, threads: 0 }))
    await Promise.all([packed.open(), rows.open()])
    for (const [name, step] of Object.entries(STEPS)) {
      await Promise.all([step(packed, 'sequence'), step(rows, 'rows')])
      for (const filter of FILTERS)
        t.deepEqual(await packed.histo(filter), await rows.histo(filter), `after ${name}: ${JSON.stringify(filter)}`)
    }
    t.true((await rows.histo()).length > 5)
    await Promise.all([packed.close(), rows.close()])
  })
}

test.serial('so they have on several threads, across pages', async (t) => {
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
