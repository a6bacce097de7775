import type { ByteBuffer } from '../../codec/bytes.js'
import { withRoom } from '../../codec/column.js'
import type { Settings } from '../index/settings.js'
import type { PackedPage } from '../packed/page.js'
import { Minimizers } from '../sequence/minimizers.js'
import { Strands } from '../sequence/strands.js'

/** Counts the k-mers that one seed serves, by reading the sequence around each of its places. */
export class SeedKmers {
  /** K-mer `i` of `size` occurs `counts[i]` times, at places whose marks together are `marks[i]`. */
  size = 0
  counts: Int32Array = new Int32Array(0)
  marks: Int32Array = new Int32Array(0)
  private words: Int32Array = new Int32Array(0)
  /** A hash table of the k-mers' numbers, each one higher than it is. */
  private slots: Int32Array = new Int32Array(0)
  private slotBits = 0
  private readonly strands: Strands
  readonly seeds: Minimizers

  constructor({ k, canonical }: Settings) {
    this.strands = new Strands(k, canonical)
    this.seeds = new Minimizers(this.strands)
  }

  /** Starts on a seed that has so many places. */
  begin(places: number): void {
    const most = places * (this.seeds.farthest - this.seeds.nearest + 1)
    this.size = 0
    this.counts = withRoom(this.counts, most)
    this.marks = withRoom(this.marks, most)
    this.words = withRoom(this.words, most * this.strands.keyWords)
    this.slotBits = 33 - Math.clz32(most)
    this.slots = withRoom(this.slots, 1 << this.slotBits).fill(0, 0, 1 << this.slotBits)
  }

  /** Returns how many windows the seed serves there. */
  addPlace(page: PackedPage, at: number, mark: number): number {
    const { strands, seeds } = this
    const stretch = page.stretchAt(at)
    const from = Math.max(page.stretches[stretch], at - seeds.farthest)
    const to = Math.min(page.stretches[stretch + 1] - strands.k, at - seeds.nearest) + 1
    const loaded = from & ~3
    strands.loadPacked(page.view, loaded >> 2, to - 1 + strands.k - loaded)
    seeds.clear()
    seeds.scan(from - loaded, to - loaded)
    let seed = 0
    while (seed < seeds.count && seeds.offsets[seed] !== at - loaded) seed++
    const [first, end] = [seeds.firstWindows[seed], seeds.endWindows[seed]]
    for (let window = first; window < end; window++) this.addWindow(strands.originOf(window), mark)
    return end - first
  }

  writeKey(kmer: number, out: ByteBuffer): void {
    const { keyWords, keyBytes } = this.strands
    out.reserve(keyBytes)
    for (let i = 0; i < keyWords; i++) out.view.setInt32(out.length + 4 * i, this.words[kmer * keyWords + i])
    out.length += keyBytes
  }

  private addWindow(origin: number, mark: number): void {
    const { strands, words, slots, size } = this
    const { keyWords } = strands
    let hash = 0
    for (let i = 0; i < keyWords; i++) {
      const word = (words[size * keyWords + i] = strands.keyWord(origin, i))
      hash = Math.imul(hash ^ word ^ (word >>> 15), 0x9e3779b1)
    }
    let slot = hash >>> (32 - this.slotBits)
    while (slots[slot] !== 0 && !this.areEqual(slots[slot] - 1, size)) slot = (slot + 1) & ((1 << this.slotBits) - 1)
    if (slots[slot] === 0) {
      slots[slot] = ++this.size
      this.counts[size] = this.marks[size] = 0
    }
    this.counts[slots[slot] - 1]++
    this.marks[slots[slot] - 1] |= mark
  }

  private areEqual(a: number, b: number): boolean {
    const { words } = this
    const { keyWords } = this.strands
    for (let i = 0; i < keyWords; i++) if (words[a * keyWords + i] !== words[b * keyWords + i]) return false
    return true
  }
}
