// Shares tied reads out by expectation-maximisation: each tie goes to its classes in proportion to the reads that they
// have, over and over until nothing moves.
import { setImmediate } from 'node:timers/promises'
import { withRoom } from '../../../codec/column.js'
import type { ClassEntry } from '../../../engine/index.js'
import { asText } from '../../../io/spreadsheet.js'
import { type Job, throwIfStopped } from '../../../runtime/job.js'
import { lowestBit, wordsOfKey } from '../class-set.js'
import { percentOf, sum, type Tally } from './tally.js'

/** It has settled when no class moves by this share of the reads in a round. */
const SETTLED = 1e-6
const MAX_ROUNDS = 5000
/**
 * Sequencing errors give an absent strain a few reads of its own, which draw ten times as many tied ones. So a class
 * that settles below this share of the reads that it ties in is a trace, and then shares ties only with other traces.
 */
const TRACE_SHARE = 0.005
const TRACE_PULL = 1e-12

export interface AbundanceRow {
  class: string
  /** Its own reads, and its share of the tied ones. */
  reads: number
  /** Of the classified reads. */
  percent: number
  uniqueReads: number
}

/** The most first. */
export async function abundanceRows(
  tally: Tally,
  classes: ClassEntry[],
  classLimit: number,
  job: Job,
): Promise<AbundanceRow[]> {
  const ties = new Ties(tally.ties, classLimit)
  const unique = new Float64Array(classLimit)
  for (const { id } of classes) unique[id] = tally.alone.get(id) ?? 0
  const total = sum(unique) + sum(tally.ties.values())
  const settle = async (start: Float64Array, pull: Float64Array): Promise<Float64Array> => {
    let reads = start
    for (let round = 0, moved = Infinity; round < MAX_ROUNDS && moved > SETTLED * total; round++) {
      const before = reads
      reads = ties.sharedOut(before.map((held, id) => held * pull[id])).map((share, id) => share + unique[id])
      moved = reads.reduce((most, now, id) => Math.max(most, Math.abs(now - before[id])), 0)
      await setImmediate()
      throwIfStopped(job.stop)
    }
    return reads
  }
  const even = new Float64Array(classLimit).fill(1)
  const first = await settle(even, even)
  const pulls = ties.readsWith().map((tied, id) => (first[id] < TRACE_SHARE * tied ? TRACE_PULL : 1))
  const reads = await settle(first, pulls)
  return classes
    .map(({ id, name }) => ({
      class: name,
      reads: reads[id],
      percent: percentOf(reads[id], total),
      uniqueReads: unique[id],
    }))
    .sort((a, b) => b.reads - a.reads)
}

export function abundanceText(rows: AbundanceRow[]): string {
  const lines = rows.map(
    (row) => `${asText(row.class)}\t${Math.round(row.reads)}\t${row.percent.toFixed(2)}\t${row.uniqueReads}\n`,
  )
  return `class\treads\tpercent\tunique_reads\n${lines.join('')}`
}

/** A tie may have thousands of classes, so it is kept as *cells*: which of eight neighbouring ids it has. */
class Ties {
  private readonly reads: number[] = []
  /** Tie `n` has the cells from `starts[n]` up to `starts[n + 1]`. */
  private readonly starts = [0]
  /** Each is 256 times an eighth of the first id, plus a bit for each class. */
  private cells: Int32Array = new Int32Array(64)
  /** The distinct ones, and for each cell a number to work with. */
  private readonly distinct: number[]
  private readonly sums: Float64Array
  private readonly weights: Float64Array

  constructor(
    ties: Map<string, number>,
    private readonly classLimit: number,
  ) {
    this.sums = new Float64Array(256 * Math.ceil(this.classLimit / 8))
    this.weights = this.sums.slice()
    const seen = new Uint8Array(this.sums.length)
    let count = 0
    // In a fixed order, so that rounding does not depend on how the reads were divided among threads.
    for (const key of [...ties.keys()].sort()) {
      const words = wordsOfKey(key)
      this.cells = withRoom(this.cells, count + 2 * words.length)
      for (let at = 0; at < words.length; at += 2) {
        for (let byte = 0; byte < 4; byte++) {
          const bits = (words[at + 1] >> (8 * byte)) & 255
          if (bits !== 0) seen[(this.cells[count++] = 256 * (4 * words[at] + byte) + bits)] = 1
        }
      }
      this.starts.push(count)
      this.reads.push(ties.get(key)!)
    }
    this.distinct = []
    for (let cell = 0; cell < seen.length; cell++) if (seen[cell] === 1) this.distinct.push(cell)
  }

  /** What each class gets of the tied reads, given how many reads each has. */
  sharedOut(held: Float64Array): Float64Array {
    const { cells, starts, reads, sums, weights } = this
    for (const cell of this.distinct) {
      sums[cell] = weights[cell] = 0
      for (let bits = cell & 255; bits !== 0; bits &= bits - 1) sums[cell] += held[8 * (cell >> 8) + lowestBit(bits)]
    }
    for (let tie = 0; tie < reads.length; tie++) {
      const end = starts[tie + 1]
      let together = 0
      for (let at = starts[tie]; at < end; at++) together += sums[cells[at]]
      const weight = reads[tie] / together
      for (let at = starts[tie]; at < end; at++) weights[cells[at]] += weight
    }
    return this.weightsByClass().map((weight, id) => weight * held[id])
  }

  /** How many tied reads each class is in. */
  readsWith(): Float64Array {
    const { cells, starts, reads, weights } = this
    weights.fill(0)
    for (let tie = 0; tie < reads.length; tie++) {
      for (let at = starts[tie]; at < starts[tie + 1]; at++) weights[cells[at]] += reads[tie]
    }
    return this.weightsByClass()
  }

  private weightsByClass(): Float64Array {
    const { weights } = this
    const shares = new Float64Array(this.classLimit)
    for (const cell of this.distinct) {
      for (let bits = cell & 255; bits !== 0; bits &= bits - 1)
        shares[8 * (cell >> 8) + lowestBit(bits)] += weights[cell]
    }
    return shares
  }
}
