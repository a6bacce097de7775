// The first pass over packed pages: from their seeds, or the k-mers of their heavy seeds, to records in the spill files.
import { withRoom } from '../../../codec/column.js'
import { task } from '../../../runtime/task.js'
import { binOf, BINS, RecordWriter } from '../../index/records.js'
import { PackedPage, PAGE_BASES, PAGE_OVERLAP } from '../../packed/page.js'
import { keptStrands } from '../../sequence/chunks.js'
import { Minimizers } from '../../sequence/minimizers.js'
import type { Strands } from '../../sequence/strands.js'
import { copyRecord } from './distribute.js'
import { type Spill, type SpilledBlock, writeBlock } from './spill.js'
import { workspace } from './workspace.js'

export interface PageInput {
  k: number
  canonical: boolean
  spill: Spill
  /** `start` is counted from the start of what is being sorted. */
  pages: { stored: Uint8Array; start: number; isFirst: boolean }[]
  /** Given these, it is the k-mers under heavy seeds that are wanted. */
  heavyBits?: Int32Array
}

/** Records in the order of their positions, with the bin of each. */
class RecordList {
  count = 0
  words: Int32Array = new Int32Array(0)
  bins: Int32Array = new Int32Array(0)

  /** `start` is the coordinate of offset 0. */
  add(strands: Strands, offsets: Int32Array, count: number, start: number): void {
    const stride = strands.keyWords + 1
    const words = (this.words = withRoom(this.words, (this.count + count) * stride))
    const bins = (this.bins = withRoom(this.bins, this.count + count))
    const writer = new RecordWriter(strands, start)
    for (let i = 0, record = this.count; i < count; i++, record++)
      bins[record] = binOf(writer.write(offsets[i], words, record * stride))
    this.count += count
  }
}

const list = new RecordList()
/** The offsets in one page that are to have records. */
const chosen = new Int32Array(PAGE_BASES + PAGE_OVERLAP)
let kept: Minimizers | undefined

function scatterPages({ k, canonical, spill, pages, heavyBits }: PageInput): SpilledBlock {
  const strands = keptStrands(k, canonical)
  const seeds = (kept = kept?.strands === strands ? kept : new Minimizers(strands))
  list.count = 0
  for (const { stored, start, isFirst } of pages) {
    const page = new PackedPage(stored)
    page.loadInto(strands)
    seeds.clear()
    if (heavyBits) addHeavyKmers(page, seeds, start, heavyBits)
    else addSeeds(page, seeds, start, isFirst)
  }
  const binStarts = countBins(list)
  const sorted = sortByBin(list, spill.stride, binStarts.slice())
  return writeBlock(spill, binStarts, (from) => sorted.subarray(from * spill.stride))
}

export const pageScatterTask = task(import.meta.url, scatterPages)

/** A page has the seeds for which it has every window that could choose them, so that no two pages have the same. */
function addSeeds({ stretches }: PackedPage, seeds: Minimizers, start: number, isFirst: boolean): void {
  const { strands, mers, nearest, farthest } = seeds
  for (let i = 0; i < stretches.length; i += 2) {
    seeds.scan(stretches[i], Math.min(PAGE_BASES + farthest - nearest, stretches[i + 1] - strands.k + 1))
  }
  const { offsets } = seeds
  let [first, end] = [0, seeds.count]
  while (!isFirst && first < end && offsets[first] < farthest) first++
  while (end > first && offsets[end - 1] >= PAGE_BASES + farthest) end--
  list.add(mers, offsets.subarray(first), end - first, start)
}

/** Only the windows near a heavy seed are scanned again. */
function addHeavyKmers({ stretches }: PackedPage, seeds: Minimizers, start: number, bits: Int32Array): void {
  const { strands, nearest, farthest } = seeds
  const firstWord = Math.floor(start / 32)
  const shift = (start % 32) | 0
  const pageBits = bits.subarray(firstWord)
  for (let i = 0; i < stretches.length; i += 2) {
    const end = Math.min(PAGE_BASES, stretches[i + 1] - strands.k + 1)
    for (let from = stretches[i]; from < end;) {
      const limit = end + farthest + shift
      let heavy = nextBit(pageBits, from + nearest + shift, limit)
      from = Math.max(from, heavy - shift - farthest)
      // Heavy seeds come in clusters, each of which is scanned at once.
      for (let next = heavy; next < limit && next <= heavy + farthest; next = nextBit(pageBits, heavy + 1, limit))
        heavy = next
      const to = Math.min(end, heavy - shift - nearest + 1)
      seeds.scan(from, to)
      from = to
    }
  }
  const { offsets, firstWindows, endWindows } = seeds
  let count = 0
  for (let seed = 0; seed < seeds.count; seed++) {
    const bit = offsets[seed] + shift
    if (((pageBits[bit >> 5] >> bit) & 1) === 0) continue
    for (let window = firstWindows[seed]; window < endWindows[seed]; window++) chosen[count++] = window
  }
  list.add(strands, chosen, count, start)
}

/** The first set bit from `from` on, or `limit` if there is none before that. */
function nextBit(bits: Int32Array, from: number, limit: number): number {
  for (let bit = from; bit < limit; bit = (bit | 31) + 1) {
    const rest = bits[bit >> 5] >>> (bit & 31)
    if (rest !== 0) return Math.min(limit, bit + 31 - Math.clz32(rest & -rest))
  }
  return limit
}

function countBins({ bins, count }: RecordList): Int32Array {
  const starts = new Int32Array(BINS + 1)
  for (let i = 0; i < count; i++) starts[bins[i] + 1]++
  for (let bin = 1; bin <= BINS; bin++) starts[bin] += starts[bin - 1]
  return starts
}

function sortByBin({ words, bins, count }: RecordList, stride: number, next: Int32Array): Int32Array {
  const sorted = workspace().recordBuffer(count * stride)
  for (let i = 0; i < count; i++) {
    copyRecord(words, i * stride, sorted, stride * next[bins[i]]++, stride)
  }
  return sorted
}
