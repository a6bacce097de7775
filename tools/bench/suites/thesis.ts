// Tables 5.1 to 5.5 of Paulinović's thesis, on 16-mers of human chromosome X.
import type { Bench } from '../bench.js'
import { lazy } from '../cache.js'
import { genome, readFasta } from '../data/genomes.js'
import { duration } from '../report.js'
import { type Addressing, phi, storeModels, thesisModel, universal } from '../thesis/addressing.js'
import { distinctKmers, sortedOrder } from '../thesis/keys.js'
import {
  expectedOccupancy,
  type Occupancy,
  place,
  type Placement,
  timePlacing,
  timeStoring,
} from '../thesis/measures.js'

const KEYS = 10_000_000
const LOADS = [0.75, 1, 1.25]
const ONE_TO_ONE = LOADS.indexOf(1)
const MEASURES = ['collisions', 'empty', 'full'] as const
const MEASURE_HEADS = ['collisions', 'empty buckets', 'full buckets']

const whole = (value: number): string => Math.round(value).toLocaleString('en')
const percent = (share: number): string => `${(share * 100).toFixed(2)}%`

/** Each count of `found`, or of its difference from `base`, with that difference as a share of `base`. */
function beside(found: Occupancy, base: Occupancy, difference = false): string[] {
  return MEASURES.map((measure) => {
    const change = found[measure] - base[measure]
    return `${whole(difference ? change : found[measure])} (${change > 0 ? '+' : ''}${percent(change / base[measure])})`
  })
}

export default async function (bench: Bench): Promise<void> {
  const count = bench.scaled(KEYS)
  const sizes = LOADS.map((load) => Math.round(load * count))
  const expected = sizes.map((buckets) => expectedOccupancy(count, buckets))
  const kmers = lazy(async () => distinctKmers(readFasta(await genome('chrX'))[0].bases, 2 * count))
  const trainingKeys = async (): Promise<Uint32Array> => (await kmers()).subarray(0, count)
  const methods = lazy(async () => {
    const keys = await trainingKeys()
    return [phi, await thesisModel(keys), universal(), ...storeModels(keys)]
  })
  const placeAll = async (keys: Uint32Array): Promise<(Addressing & Placement)[]> => {
    const order = sortedOrder(keys)
    return (await methods()).map((method) => ({ ...method, ...place(method, keys, order, sizes) }))
  }
  const trained = lazy(async () => placeAll(await trainingKeys()))
  const unseen = lazy(async () => placeAll((await kmers()).subarray(count)))
  const occupancyTable = (placed: (Addressing & Placement)[]): string[][] => [
    ['addressing', 'buckets', ...MEASURE_HEADS],
    ...placed.flatMap(({ name, occupancy }) =>
      occupancy.map((found, i) => [name, whole(sizes[i]), ...beside(found, expected[i])]),
    ),
  ]

  for (const [i, load] of LOADS.entries()) {
    await bench.figure(`the thesis's model: collisions at M = ${load === 1 ? '' : load}n`, async () => {
      const [baseline, ours] = (await trained()).map(({ occupancy }) => (100 * occupancy[i].collisions) / count)
      return {
        unit: '%',
        ours,
        peers: { [phi.name]: baseline },
        atMost: load === 1 ? Math.min(37.3, baseline) : baseline,
      }
    })
  }
  await bench.table(`Table 5.1: what an ideal random hash gives for ${whole(count)} keys`, async () => [
    ['buckets', ...MEASURE_HEADS],
    ...expected.map((ideal, i) => [sizes[i], ...MEASURES.map((measure) => ideal[measure])].map(whole)),
  ])
  await bench.table(
    'Table 5.2: the first distinct 16-mers of chrX, which the models learn; in brackets, against 5.1',
    async () => occupancyTable(await trained()),
  )
  await bench.table('Table 5.2 again: as many of the next distinct 16-mers, which no model has seen', async () =>
    occupancyTable(await unseen()),
  )
  await bench.table("Table 5.3: the thesis's model less phi mod M", async () => {
    const [baseline, model] = await trained()
    return [
      ['buckets', ...MEASURE_HEADS],
      ...model.occupancy.map((found, i) => [whole(sizes[i]), ...beside(found, baseline.occupancy[i], true)]),
    ]
  })
  await bench.table('Tables 5.4 and 5.5: storing the keys in a chained table, at M = n', async () => {
    const rows = [['addressing', 'storing all', 'storing a key', "finding a key's bucket"]]
    const keys = await trainingKeys()
    for (const method of await trained()) {
      const storing = await bench.median(() => timeStoring(method, keys, method.occupancy[ONE_TO_ONE].full))
      const placing = await bench.median(() => timePlacing(method, keys))
      rows.push([method.name, ...[storing, storing / count, placing / count].map(duration)])
    }
    return rows
  })
  await bench.table('Order, at M = n: mean distance from rank to bucket, and neighbouring keys swapped', async () => {
    const sets = [await trained(), await unseen()]
    return [
      ['addressing', 'rank error', 'inversions', 'rank error, unseen keys', 'inversions, unseen keys'],
      ...sets[0].map(({ name }, i) => [
        name,
        ...sets.flatMap((set) => [whole(set[i].rankError), whole(set[i].inversions)]),
      ]),
    ]
  })
}
