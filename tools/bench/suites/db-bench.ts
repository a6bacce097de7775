// The named workloads of LevelDB's db_bench. Writes go in batches of 1,000, and reads through `getSync`.
import type { Bench } from '../bench.js'
import { ascending, numbered, shuffled } from '../data/records.js'
import { writeBatches } from '../stores/driving.js'
import { raceEngines, type Workloads } from '../stores/isolate.js'
import type { Trial } from '../stores/store.js'
import { batchesOf, changeFilled, fill, holds, readInOrder, readMissing, readRandom } from '../stores/text-workloads.js'
import type { Timing } from '../timing.js'

function overwrite(trial: Trial): Promise<Timing> {
  const batches = batchesOf(numbered, shuffled(trial.count), 1)
  return changeFilled(
    trial,
    numbered,
    (db) => writeBatches(db, batches),
    (db) => holds(db, numbered, trial.count, 1),
  )
}

export const workloads: Workloads = {
  fillseq: { count: 500_000, run: fill(numbered, ascending) },
  fillrandom: { count: 500_000, run: fill(numbered, shuffled) },
  overwrite: { count: 300_000, run: overwrite },
  readrandom: { count: 300_000, targets: { lmdb: 2 }, run: readRandom(numbered) },
  readmissing: { count: 300_000, targets: { lmdb: 2 }, run: readMissing(numbered) },
  readseq: { count: 500_000, run: readInOrder(numbered, false) },
  readreverse: { count: 500_000, run: readInOrder(numbered, true) },
}

export default (bench: Bench): Promise<void> => raceEngines(bench, import.meta.url)
