import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import type { Parts, Selection, Snapshot } from '../../engine/index.js'
import type { KmerCodec } from '../index/kmer-codec.js'
import type { PackedReader } from '../packed/packed-reader.js'
import type { MatchSink } from '../packed/seed-matcher.js'
import { LETTERS } from '../sequence/bases.js'
import { BASES_PER_WORD, spellKey, Strands } from '../sequence/strands.js'

export interface Neighbors {
  next: string[]
  previous: string[]
}

/** The window of a flanked k-mer that is the next one. Window 0 is the previous. */
const NEXT_WINDOW = 2
/** Neighbour `base` is a previous one, and neighbour `NEXT + base` a next. */
const NEXT = 4

/**
 * Looks up the eight k-mers that overlap one by k - 1. They are the first and last windows of four *flanked* copies of
 * it, each with one of the bases on both sides.
 */
export class NeighborLookup implements MatchSink {
  /** A bit for each neighbour that was found. Only those have counts. */
  private stored = 0
  private readonly counts = new Float64Array(8)
  private readonly flanked = new ByteBuffer()
  /** The bases from the start of one copy to that of the next. */
  private readonly spacing: number
  private readonly strands: Strands
  private readonly letters = new ByteBuffer()
  private readonly keys = new Column()
  private isHeavy = false

  constructor(private readonly codec: KmerCodec) {
    this.spacing = BASES_PER_WORD * Math.ceil((codec.k + 2) / BASES_PER_WORD)
    this.strands = new Strands(codec.k, codec.strands.canonical)
    this.flanked.reserve(this.spacing)
  }

  /** Those that are stored, and have at least `minCount`. */
  find(snapshot: Snapshot, selection: Selection, kmer: string, minCount: number): Neighbors {
    const { counts } = this
    this.codec.load(kmer)
    this.flank()
    const isAllPacked = snapshot.derivesRows && snapshot.isEmpty
    if (!isAllPacked || !this.countBySeeds(snapshot.reader as PackedReader, selection))
      this.countByKeys(snapshot, selection)
    let kept = this.stored
    if (minCount > 0)
      for (let neighbor = 0; neighbor < 8; neighbor++) kept &= ~(+(counts[neighbor] < minCount) << neighbor)
    this.letters.length = 0
    spellKey(this.flanked.bytes, 0, this.codec.k + 2, this.letters)
    return { next: this.spell(kept >> NEXT, NEXT_WINDOW), previous: this.spell(kept & ((1 << NEXT) - 1), 0) }
  }

  match(from: number, to: number): void {
    const base = (from / this.spacing) | 0
    const first = base * this.spacing
    if (from === first) this.add(base, 1)
    if (to > first + NEXT_WINDOW) this.add(NEXT + base, 1)
  }

  heavy(): void {
    this.isHeavy = true
  }

  /** Writes the copies of the k-mer that the codec has loaded. */
  private flank(): void {
    const { k, strands } = this.codec
    const { view } = this.flanked
    const copyBytes = this.spacing >> 2
    const lastWord = (k + 1) >> 4
    for (let word = 0, carried = 0; word <= lastWord; word++) {
      const own = word < strands.keyWords ? strands.keyWord(0, word) : 0
      const shifted = (carried << 30) | (own >>> 2)
      const flanks = (word === 0 ? 1 << 30 : 0) | (word === lastWord ? 1 << (30 - 2 * ((k + 1) & 15)) : 0)
      for (let base = 0; base < 4; base++) view.setInt32(base * copyBytes + 4 * word, shifted | Math.imul(base, flanks))
      carried = own
    }
  }

  /** Returns false if the seeds alone cannot say. */
  private countBySeeds({ matcher }: PackedReader, { classId }: Selection): boolean {
    this.stored = 0
    this.isHeavy = false
    matcher.loadSpaced(this.flanked.view, 0, 4, this.spacing, NEXT_WINDOW + 1)
    matcher.matchAll(classId, this)
    return !this.isHeavy
  }

  private countByKeys(snapshot: Snapshot, selection: Selection): void {
    const { strands, keys, spacing } = this
    this.stored = 0
    strands.loadPacked(this.flanked.view, 0, 4 * spacing)
    keys.clear()
    for (let neighbor = 0; neighbor < 8; neighbor++) {
      strands.writeKey(strands.originOf((neighbor % NEXT) * spacing + +(neighbor >= NEXT) * NEXT_WINDOW), keys.data)
      keys.endItem()
    }
    snapshot.reader.findMany(keys, selection, 0, this.takeCount)
  }

  private readonly takeCount = (neighbor: number, parts: Parts): void => {
    this.add(neighbor, this.codec.countOfParts(parts))
  }

  private add(neighbor: number, count: number): void {
    this.counts[neighbor] = this.counts[neighbor] * ((this.stored >> neighbor) & 1) + count
    this.stored |= 1 << neighbor
  }

  /** One window of each copy whose bit is set. */
  private spell(copies: number, window: number): string[] {
    if (copies === 0) return []
    // A first `push` would make room for many more.
    const kmers = [this.spellLowest(copies, window)]
    for (let rest = copies & (copies - 1); rest !== 0; rest &= rest - 1) kmers.push(this.spellLowest(rest, window))
    return kmers
  }

  /** Joining strings would be quicker here, but leave the joining of their letters to the caller's first use. */
  private spellLowest(copies: number, window: number): string {
    const { k } = this.codec
    const { bytes } = this.letters
    bytes[0] = bytes[k + 1] = LETTERS[31 - Math.clz32(copies & -copies)]
    return bytes.toString('latin1', window, window + k)
  }
}
