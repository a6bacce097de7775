// The first pass over packed pages: from their seeds, or the k-mers of their heavy seeds, to records in the spill files.
import { task } from '../../../runtime/task.js'
import { PackedPage, PAGE_BASES } from '../../packed/page.js'
import { keptStrands } from '../../sequence/chunks.js'
import { Minimizers } from '../../sequence/minimizers.js'
import { PlacedKmers } from './placed-kmers.js'
import type { Spill, SpilledBlock } from './spill.js'

export interface PageInput {
  k: number
  canonical: boolean
  spill: Spill
  /** `start` is counted from the start of what is being sorted. */
  pages: { stored: Uint8Array; start: number; isFirst: boolean }[]
  /** Given these, it is the k-mers under heavy seeds that are wanted. */
  heavyBits?: Int32Array
}

let kept: Minimizers | undefined

function scatterPages({ k, canonical, spill, pages, heavyBits }: PageInput): SpilledBlock {
  const strands = keptStrands(k, canonical)
  const seeds = (kept = kept?.strands === strands ? kept : new Minimizers(strands))
  // A byte packs four bases, and no base has more than one record.
  const bases = pages.reduce((sum, { stored }) => sum + 4 * stored.length, 0)
  const kmers = new PlacedKmers(spill, pages[0].start, bases)
  for (const { stored, start, isFirst } of pages) {
    const page = new PackedPage(stored)
    page.loadInto(strands)
    seeds.clear()
    const offset = (start - pages[0].start) | 0
    if (heavyBits) addHeavyKmers(page, seeds, start, heavyBits, kmers, offset)
    else addSeeds(page, seeds, isFirst, kmers, offset)
  }
  return kmers.spillAll()
}

export const pageScatterTask = task(import.meta.url, scatterPages)

/** A page has the seeds for which it has every window that could choose them, so that no two pages have the same. */
function addSeeds(
  { stretches }: PackedPage,
  seeds: Minimizers,
  isFirst: boolean,
  kmers: PlacedKmers,
  offset: number,
): void {
  const { strands, mers, nearest, farthest } = seeds
  for (let i = 0; i < stretches.length; i += 2) {
    seeds.scan(stretches[i], Math.min(PAGE_BASES + farthest - nearest, stretches[i + 1] - strands.k + 1))
  }
  const { offsets } = seeds
  let [first, end] = [0, seeds.count]
  while (!isFirst && first < end && offsets[first] < farthest) first++
  while (end > first && offsets[end - 1] >= PAGE_BASES + farthest) end--
  for (let seed = first; seed < end; seed++)
    kmers.addRun(mers, offsets[seed], offsets[seed] + 1, offset + offsets[seed])
}

/** Only the windows near a heavy seed are scanned again. */
function addHeavyKmers(
  { stretches }: PackedPage,
  seeds: Minimizers,
  start: number,
  bits: Int32Array,
  kmers: PlacedKmers,
  offset: number,
): void {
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
  let from = 0
  let to = 0
  for (let seed = 0; seed < seeds.count; seed++) {
    const bit = offsets[seed] + shift
    if (((pageBits[bit >> 5] >> bit) & 1) === 0) continue
    if (firstWindows[seed] > to) {
      kmers.addRun(strands, from, to, offset + from)
      from = firstWindows[seed]
    }
    to = endWindows[seed]
  }
  kmers.addRun(strands, from, to, offset + from)
}

/** The first set bit from `from` on, or `limit` if there is none before that. */
function nextBit(bits: Int32Array, from: number, limit: number): number {
  for (let bit = from; bit < limit; bit = (bit | 31) + 1) {
    const rest = bits[bit >> 5] >>> (bit & 31)
    if (rest !== 0) return Math.min(limit, bit + 31 - Math.clz32(rest & -rest))
  }
  return limit
}
