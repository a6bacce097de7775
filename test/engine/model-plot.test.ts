import test from 'ava'
import { filledStore, skewedKeys } from '../support/filled.js'

const curves = (svg) =>
  [...svg.matchAll(/ d="M([^"]+)"/g)].map(([, path]) => path.split('L').map((point) => point.split(',').map(Number)))

test('the plot shows a learned CDF that follows the true one', async (t) => {
  const db = await filledStore(skewedKeys(50_000))
  const svg = await db.plotModels()
  await db.close()
  const [truth, learned] = curves(svg)
  t.true(truth.length > 300 && truth[0][1] - truth.at(-1)[1] > 270)
  t.true(truth.every(([x, y], i) => x === learned[i][0] && Math.abs(y - learned[i][1]) < 3))
  t.regex(svg, /learned \(counted\).*root is out.*leaves&#39; buckets/s)
})

test('stores of no key and of one key are drawn too', async (t) => {
  for (const keys of [[], ['ab']]) {
    const db = await filledStore(keys)
    t.notRegex(await db.plotModels(), /NaN|Infinity/)
    await db.close()
  }
})
