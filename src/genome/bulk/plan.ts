import { TABLE_ROWS } from '../../engine/table/run-writer.js'

/** Beyond this many shares tables grow instead, so that the number of open files stays modest. */
const MAX_SHARES = 256
/** Fewer records than this are sorted before a worker could start. */
export const SMALL_LOAD_RECORDS = 1 << 18
const MIN_THREAD_BYTES = 128 << 20

/** How a load uses its memory. */
export interface Budget {
  /** Tasks that run at once. */
  width: number
  blockBases: number
  /** The most records that a task may sort at once. */
  maxRecords: number
}

export function budgetFor(memory: number, threads: number, stride: number): Budget {
  const width = Math.max(1, Math.min(threads, Math.floor(memory / MIN_THREAD_BYTES)))
  // Half of a thread's share is for records and the sorter's four words for each. The rest is for its table.
  const maxRecords = Math.floor(Math.min(1 << 24, Math.max(1 << 16, memory / width / 2 / (4 * (stride + 4)))))
  return { width, blockBases: Math.min(1 << 20, maxRecords >> 1), maxRecords }
}

/** Divides the bins into consecutive shares of about a table's worth each. Returns their bounds. */
export function divideBins(binSizes: Float64Array, width: number): number[] {
  const total = binSizes.reduce((sum, size) => sum + size, 0)
  const rounds = Math.ceil(Math.min(MAX_SHARES, total / TABLE_ROWS) / width)
  const shares = Math.min(rounds * width, Math.ceil(total / SMALL_LOAD_RECORDS))
  const bounds = [0]
  for (let bin = 0, before = 0, share = 1; bin < binSizes.length; before += binSizes[bin++]) {
    if (binSizes[bin] === 0 || before + binSizes[bin] / 2 < (total * share) / shares) continue
    if (before > 0) bounds.push(bin)
    while (before + binSizes[bin] / 2 >= (total * share) / shares) share++
  }
  return [...bounds, binSizes.length]
}
