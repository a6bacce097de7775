// A scan of much packed sequence begins with one head, which is found in another way than a slab's.
import test from 'ava'
import { KmerLevel } from '../../src/index.js'
import { scriptArguments } from '../engine/durability/scripts.js'
import { run } from '../support/cli.js'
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

test('going through one class after another keeps no memory for each', async (t) => {
  const records = Array.from({ length: 100 }, (_, n) => ({ name: `class-${n}`, sequence: randomBases(40, n + 1) }))
  const writer = new KmerLevel(scratchPath(), { k: 31, threads: 0 })
  await writer.index(records, { classPerSequence: true })
  await writer.close()
  const code = `const db = new lib.KmerLevel(input, { readOnly: true })
    await db.open()
    let kmers = 0
    for (const name of db.classes()) kmers += (await db.keys({ class: name }).all()).length
    for (let i = 0; i < 3; i++) await gc({ type: 'major', execution: 'async' })
    console.log(JSON.stringify({ kmers, bytes: process.memoryUsage().arrayBuffers }))
    await db.close()`
  const { stdout } = await run(process.execPath, ['--expose-gc', ...scriptArguments(code, writer.location)])
  const { kmers, bytes } = JSON.parse(stdout)
  t.is(kmers, 1000)
  t.true(bytes < 30e6, `${bytes} bytes are held`)
})
