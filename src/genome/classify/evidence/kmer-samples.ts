import { Column, withRoom } from '../../../codec/column.js'
import { classOf, type Parts, type Selection, type Snapshot } from '../../../engine/index.js'
import { ClassSet } from '../class-set.js'
import type { ReadGroup } from './read-group.js'

/** Some k-mers of each of some reads, and the chosen classes that hold them. */
export class KmerSamples {
  /** The samples of the `n`th read are those from `firsts[n]` up to `firsts[n + 1]`. */
  firsts: Int32Array = new Int32Array(16)
  /** Each sample's offset in the group's strands. */
  windows: Int32Array = new Int32Array(64)
  /** Neighbours in one stretch of a read lie at most this far apart. */
  step = 0
  readonly keys = new Column()
  /** A store that keeps the strands apart is asked for both. */
  readonly keysEach: number
  private count = 0
  private reads = 0
  private readonly selection: Selection
  private readonly holders: ClassSet
  /** For each key, its range of `ids`. */
  private firstIds: Int32Array = new Int32Array(64)
  private endIds: Int32Array = new Int32Array(64)
  private ids: Int32Array = new Int32Array(64)
  private idCount = 0

  constructor(
    private readonly snapshot: Snapshot,
    private readonly group: ReadGroup,
    private readonly chosen: ClassSet,
  ) {
    const { classes } = snapshot
    this.keysEach = group.strands.canonical ? 1 : 2
    this.selection = chosen.size === 1 ? classes.select(classes.withId(chosen.first)!.name) : classes.all
    this.holders = new ClassSet(chosen.limit)
  }

  /** Samples every piece of these reads. */
  choose(step: number, reads: number[]): void {
    const { firstPieces, starts, ends } = this.group
    this.begin(step, reads.length)
    for (const read of reads) {
      for (let piece = firstPieces[read]; piece < firstPieces[read + 1]; piece++) this.add(starts[piece], ends[piece])
      this.firsts[++this.reads] = this.count
    }
  }

  /** Takes every k-mer of some stretches. Each read has a list of their starts and ends. */
  chooseAllOf(stretches: number[][]): void {
    this.begin(1, stretches.length)
    for (const bounds of stretches) {
      for (let at = 0; at < bounds.length; at += 2) this.add(bounds[at], bounds[at + 1])
      this.firsts[++this.reads] = this.count
    }
  }

  lookUp(): void {
    const { count } = this.keys
    this.firstIds = withRoom(this.firstIds, count).fill(0, 0, count)
    this.endIds = withRoom(this.endIds, count).fill(0, 0, count)
    this.idCount = 0
    this.snapshot.reader.findMany(this.keys, this.selection, 0, this.take)
  }

  /** After `lookUp`. The set lasts until the next call. */
  holdersOf(sample: number): ClassSet {
    const { holders, ids, keysEach } = this
    holders.clear()
    for (let key = keysEach * sample; key < keysEach * (sample + 1); key++) {
      for (let at = this.firstIds[key]; at < this.endIds[key]; at++) holders.add(ids[at])
    }
    return holders
  }

  private begin(step: number, reads: number): void {
    this.step = step
    this.count = this.reads = 0
    this.keys.clear()
    this.firsts = withRoom(this.firsts, reads + 1)
  }

  /** The first and last k-mers of a stretch, and others spread evenly between. */
  private add(start: number, end: number): void {
    const span = end - this.group.strands.k - start
    const gaps = Math.ceil(span / this.step)
    const gap = gaps === 0 ? 0 : span / gaps
    this.windows = withRoom(this.windows, this.count + gaps + 1)
    for (let i = 0; i <= gaps; i++) this.addKeys((this.windows[this.count++] = start + ((i * gap + 0.5) | 0)))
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
      if (this.chosen.has(classOf(tags[part]))) ids[this.idCount++] = classOf(tags[part])
    this.endIds[key] = this.idCount
  }
}
