import test from 'ava'
import { filledStore, openStore, skewedKeys } from '../support/filled.js'
import { scratchPath } from '../support/scratch.js'

const curves = (svg) =>
  [...svg.matchAll(/ d="M([^"]+)"/g)].map(([, path]) => path.split('L').map((point) => point.split(',').map(Number)))

test('the plot shows a learned CDF that follows the true one', async (t) => {
  const db = await filledStore(skewedKeys(50_000))
  const svg = await db.plotModels()
  await db.close()
  const [truth, learned] = curves(svg)
  t.true(truth.length > 300 && truth[0][1] - truth.at(-1)[1] > 270)
  t.true(truth.every(([x, y], i) => x === learned[i][0] && Math.abs(y - learned[i][1]) < 8))
  t.regex(svg, /learned \(counted\).*root is out.*leaves&#39; buckets/s)
})

test('stores of no key and of one key are drawn too', async (t) => {
  for (const keys of [[], ['ab']]) {
    const db = await filledStore(keys)
    t.notRegex(await db.plotModels(), /NaN|Infinity/)
    await db.close()
  }
})

test("an application's keys fill the axis and label it, and each thing keeps its colour", async (t) => {
  const db = await openStore(scratchPath(), { keyEncoding: 'utf8' })
  const keys = Array.from({ length: 20_000 }, (_, i) => `invoices/<2026>/${String(i).padStart(8, '0')}`)
  await db.batch(keys.map((key) => ({ type: 'put', key, value: key })))
  await db.flush()
  const svg = await db.plotModels()
  await db.close()
  const [truth] = curves(svg)
  const quartile = truth[truth.length >> 2][0]
  t.deepEqual([truth[0][0], truth.at(-1)[0]], [80, 728])
  t.true(Math.abs(quartile - (80 + 648 / 4)) < 10)
  t.regex(svg, />…00000<.*>…1\d+</s)
  const [trueCdf, learnedCdf, error, buckets] = [...svg.matchAll(/<path [^>]*stroke="(#\w+)"/g)].map(
    ([, colour]) => colour,
  )
  t.is(learnedCdf, error)
  t.is(new Set([trueCdf, learnedCdf, buckets]).size, 3)
})
