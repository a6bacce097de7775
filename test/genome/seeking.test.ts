// A scan of much packed sequence begins with one head, which is found in another way than a slab's.
import test from 'ava'
import { KmerLevel } from '../../src/index.js'
import { randomBases } from '../support/dna.js'
import { scratchPath } from '../support/scratch.js'

for (const [k, canonical] of [
  [5, true],
  [7, false],
  [31, true],
  [33, false],
]) {
  test(`k=${k}, canonical ${canonical}: iterators that start far apart give what the row layout does`, async (t) => {
    const records = [
      { name: 'broken', sequence: randomBases(600_000, 1).replace(/ACGTA/g, 'N') },
      { name: 'run', sequence: 'A'.repeat(300) + randomBases(70_000, 2) },
    ]
    const starts = ['A'.repeat(Number(k)), ...Array.from({ length: 12 }, (_, n) => randomBases(k, 10 + n))]
    const answers = []
    for (const layout of ['sequence', 'rows']) {
      const writer = new KmerLevel(scratchPath(), { k, canonical, threads: 0 })
      await writer.index(records, { classPerSequence: true, layout })
      await writer.close()
      const found = []
      for (const [n, start] of starts.entries()) {
        // One slab cannot hold all the k-mers, and a new opener has none in hand.
        const db = new KmerLevel(writer.location, { readOnly: true, memory: 1 << 20 })
        const range = n % 2 === 0 ? { gte: start } : { lte: start, reverse: true }
        found.push(await db.iterator({ ...range, limit: 30 }).all())
        await db.close()
      }
      answers.push(found)
    }
    t.true(answers[1].flat().length > 300)
    t.true(JSON.stringify(answers[0]) === JSON.stringify(answers[1]))
  })
}
