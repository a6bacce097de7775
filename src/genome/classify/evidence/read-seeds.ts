import { withRoom } from '../../../codec/column.js'
import { Minimizers } from '../../sequence/minimizers.js'
import { EDIT_COST } from './extender.js'
import type { ReadGroup } from './read-group.js'

/** Probes lie end to end in a short piece. A long one has about so many, at most so many bases apart. */
const PROBES_WANTED = 64
const MAX_PROBE_GAP = 256
/** Probes keep this far from a piece's ends, where leaving a difference out costs less than an edit. */
const END_BASES = EDIT_COST - 1

export const NO_SEED = -1

/** Seeds, by their numbers. */
export class SeedList {
  count = 0
  seeds: Int32Array = new Int32Array(64)

  add(seed: number): void {
    if (this.count === this.seeds.length) this.seeds = withRoom(this.seeds, this.count + 1)
    this.seeds[this.count++] = seed
  }
}

/**
 * Chooses the seeds of a group's reads, in rounds that each take more. A piece's *probes* are the seeds of some k-mers
 * that do not overlap, and the first of them is its *lead*. Its *cover* is the fewest seeds that have every base that
 * any seed has.
 */
export class ReadSeeds {
  readonly all: Minimizers
  /** Those that were taken, and are yet to be looked up. */
  readonly wanted = new SeedList()
  /** For each piece: its lead or `NO_SEED`, and the range of its other seeds, which lie after that in the read. */
  leads: Int32Array = new Int32Array(16)
  firsts: Int32Array = new Int32Array(16)
  ends: Int32Array = new Int32Array(16)

  constructor(private readonly group: ReadGroup) {
    this.all = new Minimizers(group.strands)
  }

  /** Begins a group. */
  takeLeads(reads: number[]): void {
    const { all } = this
    const { firstPieces, starts, count } = this.group
    const leads = (this.leads = withRoom(this.leads, firstPieces[count]))
    this.firsts = withRoom(this.firsts, firstPieces[count]).fill(0, 0, firstPieces[count])
    this.ends = withRoom(this.ends, firstPieces[count]).fill(0, 0, firstPieces[count])
    all.clear()
    for (const read of reads) {
      for (let piece = firstPieces[read]; piece < firstPieces[read + 1]; piece++) {
        leads[piece] = this.probesIn(piece) === 0 ? NO_SEED : this.addProbe(starts[piece] + END_BASES)
      }
    }
  }

  takeOtherProbes(reads: number[]): void {
    const { all, firsts, ends } = this
    const { firstPieces, starts } = this.group
    for (const read of reads) {
      for (let piece = firstPieces[read]; piece < firstPieces[read + 1]; piece++) {
        const probes = this.probesIn(piece)
        const gap = this.gapIn(piece)
        firsts[piece] = all.count
        for (let probe = 1; probe < probes; probe++) this.addProbe(starts[piece] + END_BASES + probe * gap)
        ends[piece] = all.count
      }
    }
  }

  /** In place of its probes. The read's seeds are then one range. Those that were absent as probes are not wanted. */
  takeAll(read: number, places: { isHeld(seed: number): boolean }): void {
    const { all, group } = this
    for (let piece = group.firstPieces[read]; piece < group.firstPieces[read + 1]; piece++) {
      const endProbe = this.ends[piece]
      let probe = this.firsts[piece]
      this.scan(piece)
      const { offsets, count } = all
      for (let seed = this.firsts[piece]; seed < count; seed++) {
        while (probe < endProbe && offsets[probe] < offsets[seed]) probe++
        if (probe === endProbe || offsets[probe] !== offsets[seed] || places.isHeld(probe)) this.wanted.add(seed)
      }
    }
  }

  /** Lists all of a read's seeds, as `takeAll` does, and takes only its cover. Returns how many those are. */
  takeCover(read: number): number {
    const before = this.wanted.count
    const { firstPieces } = this.group
    for (let piece = firstPieces[read]; piece < firstPieces[read + 1]; piece++) this.scan(piece)
    this.takeByCover(read, true)
    return this.wanted.count - before
  }

  takeBeyondCover(read: number): void {
    this.takeByCover(read, false)
  }

  /** Where a read's range begins, and where it ends. */
  firstOf(read: number): number {
    return this.firsts[this.group.firstPieces[read]]
  }

  endOf(read: number): number {
    return this.ends[this.group.firstPieces[read + 1] - 1]
  }

  private scan(piece: number): void {
    const { all, group } = this
    this.leads[piece] = NO_SEED
    this.firsts[piece] = all.count
    all.scan(group.starts[piece], group.ends[piece] - group.strands.k + 1)
    this.ends[piece] = all.count
  }

  private takeByCover(read: number, inCover: boolean): void {
    const { offsets, mers } = this.all
    const end = this.endOf(read)
    for (let seed = this.firstOf(read), covered = -1; seed < end; seed++) {
      const isNeeded = seed + 1 === end || offsets[seed + 1] > covered
      if (isNeeded) covered = offsets[seed] + mers.k
      if (isNeeded === inCover) this.wanted.add(seed)
    }
  }

  private probesIn(piece: number): number {
    const { starts, ends, strands } = this.group
    const span = ends[piece] - starts[piece] - 2 * END_BASES - strands.k
    return span < 0 ? 0 : 1 + ((span / this.gapIn(piece)) | 0)
  }

  private gapIn(piece: number): number {
    const { starts, ends, strands } = this.group
    return Math.max(strands.k, Math.min(MAX_PROBE_GAP, ((ends[piece] - starts[piece]) / PROBES_WANTED) | 0))
  }

  /** A k-mer that has its minimizer twice is found from either place, so one is kept. */
  private addProbe(window: number): number {
    const { all } = this
    const seed = all.count
    all.scan(window, window + 1)
    all.count = seed + 1
    this.wanted.add(seed)
    return seed
  }
}
