import test from 'ava'
import { withJob } from '../../src/runtime/job.js'
import { MemoryBudget } from '../../src/runtime/memory-budget.js'
import { Pool } from '../../src/runtime/pool.js'
import { countingTask } from './tasks.js'

for (const threads of [0, 2]) {
  test(`on ${threads} threads, each sets itself up once for a job, and jobs do not mix`, async (t) => {
    const pool = new Pool(threads)
    t.teardown(() => pool.close())
    const runJob = (name) =>
      withJob({}, async (job) => {
        const setups = new Int32Array(new SharedArrayBuffer(4))
        const run = pool.bind(countingTask, { name, setups }, job)
        const pieces = Array.from({ length: 30 }, (_, piece) => piece)
        t.deepEqual(
          await Promise.all(pieces.map((piece) => run(piece))),
          pieces.map((piece) => `${name} ${piece}`),
        )
        t.true(setups[0] >= 1 && setups[0] <= Math.max(1, threads))
        await t.throwsAsync(run(-1), { code: 'LEARNED_BAD_OPTION' })
      })
    await Promise.all(['a', 'b', 'c'].map(runJob))
  })
}

test('jobs share the memory that lasting things leave, and give it back when they end', async (t) => {
  const memory = new MemoryBudget(1000)
  const request = { threads: 4, leastEach: 300, mostEach: 400 }
  memory.take(100)
  await withJob({}, async (first) => {
    t.deepEqual([memory.lease(first, request), memory.free], [{ threads: 3, bytesEach: 300 }, 0])
    await withJob({}, async (second) => t.deepEqual(memory.lease(second, request), { threads: 1, bytesEach: 250 }))
  })
  t.is(memory.free, 900)
})
