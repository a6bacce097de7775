// A long run of random puts, overwrites and deletes, and reads while the store compacts.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { seededRandom } from '../../../src/models/random.js'
import type { Bench } from '../bench.js'
import { lazy, remove, scratch } from '../cache.js'
import { digits, numbered, shuffled } from '../data/records.js'
import { chunks, picks, session, timeWrites, writeBatches } from '../stores/driving.js'
import { raceEngines, type Workloads } from '../stores/isolate.js'
import { compactAll, type Level, LEVELS, openText, type Trial, type Write } from '../stores/store.js'
import { batchesOf, type TextStore, timeReads } from '../stores/text-workloads.js'
import type { Timing } from '../timing.js'

const WRITES = 20_000_000
const BATCH = 1000
const DELETED_SHARE = 0.1

interface Churn extends Timing {
  /** Seconds for each tenth of the writes; the last includes `close()`. */
  tenths: number[]
  amplification: number
}

/** Writes 16-byte keys and 8-byte values. There are half as many keys as writes. */
async function churn(trial: Trial): Promise<Churn> {
  const random = seededRandom(1)
  const lastWrite = new Int32Array(Math.ceil(trial.count / 2))
  const batchesATenth = Math.ceil(trial.count / 10 / BATCH)
  const marks: number[] = []
  let [serial, given, amplification] = [0, 0, 0]
  const nextWrite = (): Write<string> => {
    const n = Math.floor(random() * lastWrite.length)
    const deleted = random() < DELETED_SHARE
    serial++
    lastWrite[n] = deleted ? 0 : serial
    given += deleted ? 16 : 24
    return deleted ? { type: 'del', key: digits(n) } : { type: 'put', key: digits(n), value: digits(serial, 8) }
  }
  const writtenBefore = bytesWritten()
  const write = async (db: TextStore): Promise<void> => {
    for (let batch = 0; batch < 10 * batchesATenth; batch++) {
      if (batch % batchesATenth === 0) marks.push(performance.now())
      await db.batch(new Array<undefined>(BATCH).fill(undefined).map(nextWrite))
    }
    await db.close()
    marks.push(performance.now())
    amplification = (bytesWritten() - writtenBefore) / given
  }
  const check = (db: TextStore): void => {
    for (const n of picks(50_000, lastWrite.length)) {
      assert.equal(db.getSync(digits(n)), lastWrite[n] === 0 ? undefined : digits(lastWrite[n], 8))
    }
  }
  const timing = await timeWrites(trial, openText, { write, check })
  const tenths = marks.slice(1).map((mark, i) => (mark - marks[i]) / 1000)
  return { ...timing, operations: serial, tenths, amplification }
}

/** The kernel's count for the whole process, so the journal and every worker are in it. */
function bytesWritten(): number {
  return Number(/wchar: (\d+)/.exec(readFileSync('/proc/self/io', 'utf8'))![1])
}

/** Reads at random for as long as it takes to compact three overlapping runs. */
async function readWhileCompacting(trial: Trial): Promise<Timing> {
  const path = scratch('compacting')
  for (const run of chunks(shuffled(trial.count), Math.ceil(trial.count / 3))) {
    await session(trial, openText, path, (db) => writeBatches(db, batchesOf(numbered, run)))
  }
  const total = { seconds: 0, operations: 0 }
  await session(trial, openText, path, async (db) => {
    let compacting = true
    const read = async (): Promise<void> => {
      do {
        total.seconds += (await timeReads(db, numbered, picks(BATCH, trial.count))).seconds
        total.operations += BATCH
        await setImmediate()
      } while (compacting)
    }
    await Promise.all([compactAll(db as Level).finally(() => (compacting = false)), read()])
  })
  remove(path)
  return total
}

export const workloads: Workloads = {
  'a write of 2 M, with overwrites and deletes': { count: 2_000_000, engines: LEVELS, run: churn },
  '`getSync` during compaction': {
    count: 600_000,
    engines: LEVELS,
    targets: { 'classic-level': 1 },
    run: readWhileCompacting,
  },
}

export default async function (bench: Bench): Promise<void> {
  const trial: Trial = { engine: 'ours', threads: bench.threads, scale: bench.scale, count: bench.scaled(WRITES) }
  // The figures are all of the run that took the median time.
  const long = lazy(async () => {
    const runs = await bench.repeated(() => churn(trial))
    return runs.sort((a, b) => a.seconds - b.seconds)[runs.length >> 1]
  })
  await bench.figure('20 M writes: rate', async () => {
    const { operations, seconds } = await long()
    return { unit: 'a second', ours: Math.round(operations! / seconds / 1000) * 1000 }
  })
  await bench.figure("20 M writes: the slowest tenth's speed over the fastest's", async () => {
    const { tenths } = await long()
    return { unit: '', ours: Math.min(...tenths) / Math.max(...tenths), atLeast: 0.5 }
  })
  await bench.figure('20 M writes: write amplification, journal included', async () => ({
    unit: '',
    ours: (await long()).amplification,
  }))
  await bench.table('20 M writes: each tenth', async () => {
    const { tenths } = await long()
    return [
      ['tenth', ...tenths.map((_, i) => String(i + 1))],
      ['seconds', ...tenths.map((seconds) => seconds.toFixed(2))],
    ]
  })
  await raceEngines(bench, import.meta.url)
}
