// Evidence from rows: a fixed choice of a read's k-mers is looked up, and each votes for the classes that hold it.
import { Column, withRoom } from '../../../codec/column.js'
import { classOf, type Parts, PUT, type RowFilter, Rows, type Selection, type Snapshot } from '../../../engine/index.js'
import { settingsOf } from '../../index/settings.js'
import { Extents } from '../../packed/extents.js'
import { deleteFilter } from '../../packed/stamps.js'
import { ClassSet } from '../class-set.js'
import type { ReadGroup } from './read-group.js'
import { complexBases } from './simple-repeats.js'
import { Votes } from './votes.js'

/** Shorter k-mers match by chance so often that only an unbroken run of them says anything. */
const MIN_SAMPLED_K = 20
/** The second look at a read takes every third k-mer, so finds any match of k + 2 bases. */
const DENSE_STEP = 3
/** A run of overlapping k-mers counts if it has this many bases outside simple repeats. */
const LEAST_RUN_BASES = 25
/** The runs need this many, and the square root of the read's length: longer reads meet more by chance. */
const LEAST_BASES = 15

export class KmerEvidence {
  private readonly keys = new Column()
  /** A store that keeps the strands apart is asked for both. */
  private readonly keysEach: number
  private readonly selection: Selection
  private readonly holders: ClassSet
  private readonly votes: Votes
  /** The chosen k-mers, read after read. The `n`th read asked about has those from `firstWindows[n]`. */
  private windows: Int32Array = new Int32Array(64)
  private firstWindows: Int32Array = new Int32Array(16)
  /** For each key, its range of `ids`. */
  private firstIds: Int32Array = new Int32Array(64)
  private endIds: Int32Array = new Int32Array(64)
  private ids: Int32Array = new Int32Array(64)
  private idCount = 0
  private readonly withoutSpentDeletes: RowFilter | undefined
  private readonly writes = new Rows()

  constructor(
    private readonly snapshot: Snapshot,
    private readonly group: ReadGroup,
    private readonly chosen: ClassSet,
  ) {
    const { classes, schema } = snapshot
    this.keysEach = group.strands.canonical ? 1 : 2
    this.selection = chosen.size === 1 ? classes.select(classes.withId(chosen.first)!.name) : classes.all
    this.holders = new ClassSet(chosen.limit)
    this.votes = new Votes(chosen.limit)
    this.withoutSpentDeletes = settingsOf(schema).packed ? deleteFilter(Extents.of(snapshot)) : undefined
  }

  /** Fills in the findings of some reads of the group. */
  weigh(reads: number[]): void {
    const { k } = this.group.strands
    if (k < MIN_SAMPLED_K) return void this.weighEvery(1, reads)
    // Half a k-mer apart, so that every base lies in one or two.
    this.weighEvery(DENSE_STEP, this.weighEvery(k >> 1, reads))
  }

  /** In a store that has packed sequence: for each read, whether rows or writes say anything of its k-mers. */
  areWritten(reads: number[]): boolean[] {
    this.choose(DENSE_STEP, reads)
    const written = new Uint8Array(this.keys.count)
    this.snapshot.findMany(this.keys, this.snapshot.classes.all, 0, (key, parts) => {
      written[key] = +this.outlivesCompaction(parts)
    })
    const { firstWindows, keysEach } = this
    return reads.map((_, n) => written.subarray(keysEach * firstWindows[n], keysEach * firstWindows[n + 1]).includes(1))
  }

  /** A delete that has nothing left to hide is ignored, so that it makes no difference when compaction drops it. */
  private outlivesCompaction({ tags, values }: Parts): boolean {
    const { writes } = this
    for (let part = 0; part < values.count; part++) if (this.isChosen(tags[part])) return true
    if (tags[0] !== PUT) return false
    writes.clear()
    writes.values.data.append(values.data, 0, values.starts[1])
    writes.endRow(tags[0])
    return this.withoutSpentDeletes!(writes, false).count > 0
  }

  /** Returns the reads that it finds no class for. */
  private weighEvery(step: number, reads: number[]): number[] {
    this.choose(step, reads)
    const { count } = this.keys
    this.firstIds = withRoom(this.firstIds, count).fill(0, 0, count)
    this.endIds = withRoom(this.endIds, count).fill(0, 0, count)
    this.idCount = 0
    this.snapshot.reader.findMany(this.keys, this.selection, 0, this.take)
    return reads.filter((read, n) => !this.count(read, this.firstWindows[n], this.firstWindows[n + 1]))
  }

  /** The first and last k-mers of each piece, and others spread evenly between, at most `step` apart. */
  private choose(step: number, reads: number[]): void {
    const { firstPieces, starts, ends, strands } = this.group
    let count = 0
    this.keys.clear()
    this.firstWindows = withRoom(this.firstWindows, reads.length + 1)
    for (let n = 0; n < reads.length; n++) {
      for (let piece = firstPieces[reads[n]]; piece < firstPieces[reads[n] + 1]; piece++) {
        const span = ends[piece] - strands.k - starts[piece]
        const gaps = Math.ceil(span / step)
        const gap = gaps === 0 ? 0 : span / gaps
        this.windows = withRoom(this.windows, count + gaps + 1)
        for (let i = 0; i <= gaps; i++) this.addKeys((this.windows[count++] = starts[piece] + ((i * gap + 0.5) | 0)))
      }
      this.firstWindows[n + 1] = count
    }
  }

  private addKeys(window: number): void {
    const { keys } = this
    const { strands } = this.group
    for (let strand = 0; strand < this.keysEach; strand++) {
      strands.writeKey(strand === 0 ? strands.originOf(window) : strands.opposite(window), keys.data)
      keys.endItem()
    }
  }

  private readonly take = (key: number, { tags, values }: Parts): void => {
    const ids = (this.ids = withRoom(this.ids, this.idCount + values.count))
    this.firstIds[key] = this.idCount
    for (let part = 0; part < values.count; part++)
      if (this.isChosen(tags[part])) ids[this.idCount++] = classOf(tags[part])
    this.endIds[key] = this.idCount
  }

  private isChosen(tag: number): boolean {
    return this.chosen.has(classOf(tag))
  }

  /** Returns whether the classes that hold most of these k-mers hold enough. */
  private count(read: number, first: number, end: number): boolean {
    const { group, votes } = this
    const finding = group.findings[read]
    for (let sample = first; sample < end; sample++) {
      const holders = this.holdersOf(sample)
      if (holders.usedCount > 0) votes.add(holders)
    }
    const most = votes.takeLeaders(finding.classes)
    if (most === 0) return false
    finding.score = most / (end - first)
    const needed = LEAST_BASES + Math.ceil(Math.sqrt(group.basesOf(read)))
    if (most === end - first || this.basesInRuns(first, end, finding.classes, needed) >= needed) return true
    finding.classes.clear()
    return false
  }

  /** It stops counting at `enough`. */
  private basesInRuns(first: number, end: number, leaders: ClassSet, enough: number): number {
    const { windows } = this
    const { strands } = this.group
    let bases = 0
    for (let sample = first; sample < end && bases < enough; sample++) {
      if (!this.isHeld(sample, leaders)) continue
      const from = windows[sample]
      while (sample + 1 < end && windows[sample + 1] <= windows[sample] + strands.k && this.isHeld(sample + 1, leaders))
        sample++
      const complex = complexBases(strands, from, windows[sample] + strands.k, Math.max(LEAST_RUN_BASES, enough))
      if (complex >= LEAST_RUN_BASES) bases += complex
    }
    return bases
  }

  private isHeld(sample: number, classes: ClassSet): boolean {
    return this.holdersOf(sample).meets(classes)
  }

  /** The set lasts until the next call. */
  private holdersOf(sample: number): ClassSet {
    const { holders, ids, keysEach } = this
    holders.clear()
    for (let key = keysEach * sample; key < keysEach * (sample + 1); key++) {
      for (let at = this.firstIds[key]; at < this.endIds[key]; at++) holders.add(ids[at])
    }
    return holders
  }
}
