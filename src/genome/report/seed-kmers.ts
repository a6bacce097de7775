import type { ByteBuffer } from '../../codec/bytes.js'
import { greater, lesser } from '../../codec/integers.js'
import type { Settings } from '../index/settings.js'
import { type PackedPage, SURE_BASES } from '../packed/page.js'
import { Minimizers } from '../sequence/minimizers.js'
import { Strands } from '../sequence/strands.js'
import { WordTally } from './word-tally.js'

/** Enough for how far a seed lies into its context, in the word that also has the context's length. */
const LEAD_BITS = 16

/**
 * Counts the k-mers that one seed serves. The *context* of one of its places is the bases of all the windows that could
 * have their seed there. Related genomes have few distinct ones, so equal contexts are read once.
 */
export class SeedKmers {
  readonly tally: WordTally
  readonly seeds: Minimizers
  private readonly strands: Strands
  private readonly contexts: WordTally
  /** For each context: one place that has it, by its page and first base, and how many of its places count alone. */
  private readonly pages: PackedPage[] = []
  private readonly starts: number[] = []
  private readonly alone: number[] = []

  constructor({ k, canonical }: Settings) {
    this.strands = new Strands(k, canonical)
    this.seeds = new Minimizers(this.strands)
    this.tally = new WordTally(this.strands.keyWords)
    this.contexts = new WordTally(1 + Math.ceil((k + this.seeds.farthest - this.seeds.nearest) / SURE_BASES))
  }

  /** Starts on a seed that has so many places. */
  begin(places: number): void {
    this.contexts.begin(places)
  }

  addPlace(page: PackedPage, at: number, mark: number, countsAlone: boolean): void {
    const { contexts, seeds } = this
    const { words, width, size } = contexts
    const stretch = page.stretchAt(at)
    const start = greater(page.stretches[stretch], at - seeds.farthest)
    const end = lesser(page.stretches[stretch + 1], at - seeds.nearest + this.strands.k)
    words[size * width] = ((end - start) << LEAD_BITS) | (at - start)
    for (let word = 1, base = start; word < width; word++, base += SURE_BASES)
      words[size * width + word] = base < end ? page.wordAt(base) >>> (32 - 2 * lesser(SURE_BASES, end - base)) : 0
    const context = contexts.add(1, mark)
    if (context === size) {
      this.pages[context] = page
      this.starts[context] = start
      this.alone[context] = 0
    }
    this.alone[context] += +countsAlone
  }

  /** Fills `tally`. Returns how many windows the seed serves at the places that count alone. */
  count(): number {
    const { contexts, seeds } = this
    let windows = 0
    this.tally.begin(contexts.size * (seeds.farthest - seeds.nearest + 1))
    for (let context = 0; context < contexts.size; context++) windows += this.alone[context] * this.addContext(context)
    return windows
  }

  writeKey(kmer: number, out: ByteBuffer): void {
    const { keyWords, keyBytes } = this.strands
    out.reserve(keyBytes)
    for (let i = 0; i < keyWords; i++) out.view.setInt32(out.length + 4 * i, this.tally.words[kmer * keyWords + i])
    out.length += keyBytes
  }

  /** Returns how many windows the seed serves there. */
  private addContext(context: number): number {
    const { strands, seeds, contexts, tally } = this
    const { keyWords } = strands
    const shape = contexts.words[context * contexts.width]
    const start = this.starts[context] & 3
    const end = start + (shape >> LEAD_BITS)
    strands.loadPacked(this.pages[context].view, this.starts[context] >> 2, end)
    seeds.clear()
    seeds.scan(start, end - strands.k + 1)
    let seed = 0
    while (seed < seeds.count && seeds.offsets[seed] !== start + (shape & ((1 << LEAD_BITS) - 1))) seed++
    for (let window = seeds.firstWindows[seed]; window < seeds.endWindows[seed]; window++) {
      const origin = strands.originOf(window)
      for (let i = 0; i < keyWords; i++) tally.words[tally.size * keyWords + i] = strands.keyWord(origin, i)
      tally.add(contexts.counts[context], contexts.marks[context])
    }
    return seeds.endWindows[seed] - seeds.firstWindows[seed]
  }
}
