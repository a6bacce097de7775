import { TABLE_ROWS } from '../../../engine/index.js'
import type { MemoryLease } from '../../../runtime/memory-budget.js'
import { BINS } from '../../index/records.js'

/** Beyond this many shares tables grow instead, so that the number of open files stays modest. */
const MAX_SHARES = 256
/** Fewer records than this are sorted before a worker could start. */
export const SMALL_LOAD_RECORDS = 1 << 18
/** What a table's writer keeps for each row, with room for its filter. */
const WRITER_BYTES_PER_ROW = 16
/** The second pass reads from every block in turn, and should get about this many records from each. */
const MIN_RECORDS_PER_READ = 512

/** How a load uses its memory. */
export interface SortPlan {
  /** Tasks that run at once. */
  width: number
  blockBases: number
  /** The most records that a task may sort at once. */
  maxRecords: number
  maxTableRows: number
  /** The most blocks that may wait in the scratch files. A load of more writes several runs. */
  maxBlocks: number
}

/** More would raise none of a plan's limits. */
export const MOST_SORTING_BYTES = 2 ** 31

export function planSort({ threads: width, bytesEach: share }: MemoryLease, stride: number): SortPlan {
  const memory = width * share
  // A thread has two copies of each record and its offset, with room for a buffer that it has outgrown. It also has a table to write.
  const maxRecords = clamp((0.4 * share) / (4 * (2 * stride + 4)), 1 << 17, 1 << 24)
  const maxTableRows = clamp(share / 3 / WRITER_BYTES_PER_ROW, TABLE_ROWS / 4, 4 * TABLE_ROWS)
  // Each waiting block has an offset for every bin.
  const maxBlocks = clamp(Math.min(memory / 16 / (4 * BINS), maxRecords / MIN_RECORDS_PER_READ), 256, 8192)
  return { width, blockBases: Math.min(1 << 20, maxRecords >> 1), maxRecords, maxTableRows, maxBlocks }
}

function clamp(value: number, min: number, max: number): number {
  return Math.floor(Math.min(max, Math.max(min, value)))
}

/** Divides the bins into consecutive shares of about a table's worth each. Returns their bounds. */
export function divideBins(binSizes: Float64Array, { width, maxTableRows }: SortPlan): number[] {
  const total = binSizes.reduce((sum, size) => sum + size, 0)
  const rounds = Math.ceil(Math.min(MAX_SHARES, total / Math.min(TABLE_ROWS, 0.9 * maxTableRows)) / width)
  const shares = Math.min(rounds * width, Math.ceil(total / SMALL_LOAD_RECORDS))
  const bounds = [0]
  for (let bin = 0, before = 0, share = 1; bin < binSizes.length; before += binSizes[bin++]) {
    if (binSizes[bin] === 0 || before + binSizes[bin] / 2 < (total * share) / shares) continue
    if (before > 0) bounds.push(bin)
    while (before + binSizes[bin] / 2 >= (total * share) / shares) share++
  }
  return [...bounds, binSizes.length]
}
