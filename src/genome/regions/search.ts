import { ByteBuffer } from '../../codec/bytes.js'
import type { Snapshot, Store } from '../../engine/index.js'
import { badOption, wholeNumber } from '../../errors.js'
import type { InputOptions } from '../../io/input.js'
import type { ClassOption } from '../../level/options.js'
import { inOrder } from '../../runtime/concurrency.js'
import type { Job, JobOptions } from '../../runtime/job.js'
import { Catalog } from '../index/catalog.js'
import { type Extent, Extents, ofClass, pagesIn, totalOf } from '../packed/extents.js'
import { PAGE_BASES } from '../packed/page.js'
import { StoredBases } from '../packed/stored-bases.js'
import { streamInTurns } from '../report/in-turns.js'
import { takeChunk, type TextOptions } from '../report/lines.js'
import { MAX_MISMATCHES, type SearchedPage, searchTask } from './page-search.js'
import { MASKS, type Pattern, type PatternSource, readPatterns, reversedMasks } from './patterns.js'
import { requireSequence } from './regions.js'

export type PatternSources = PatternSource | readonly PatternSource[]

export interface SearchOptions extends JobOptions, ClassOption, Pick<InputOptions, 'onWarning'> {
  /** The most substitutions that a match may have. Default: 0. */
  mismatches?: number
  /** How many bases on each side to add to `bases`, as far as the sequence goes. */
  flank?: number
}

export interface SearchLineOptions extends SearchOptions, Pick<TextOptions, 'reuseChunks'> {}

export interface Match {
  sequence: string
  /** From 0, as in BED. */
  start: number
  end: number
  pattern: string
  mismatches: number
  strand: '+' | '-'
  class: string
  /** What the sequence has there, on the pattern's strand. */
  bases: string
}

/** A task tries about so many probes on a page, in a few milliseconds. */
const TASK_TRIES = 64
/** The calling thread takes fewer between turns, since its first are slow. */
const SMALL_TASK_TRIES = 4
/** So many bases are searched for one exact probe in the time that workers would take to start and warm up. */
const SMALL_SEARCH_BASES = 1 << 30
/** A probe whose mismatches are counted takes so many times as long for each, and once more. */
const COUNTING_COST = 4
const MATCHES_AT_ONCE = 1 << 10

const N = 'N'.charCodeAt(0)

/** Lists of matches, in the order of their coordinates. */
export function search(store: Store, patterns: PatternSources, options: SearchOptions): AsyncGenerator<Match[]> {
  return streamInTurns(store, options, async function* (snapshot, job) {
    const settings = { ...options, ...job }
    requireSequence(snapshot)
    yield* new Search(snapshot, await readPatterns(patterns, settings), settings).run(store)
  })
}

export async function* searchLines(
  store: Store,
  patterns: PatternSources,
  options: SearchLineOptions,
): AsyncGenerator<Uint8Array> {
  const out = new ByteBuffer()
  for await (const matches of search(store, patterns, options)) {
    for (const { sequence, start, end, pattern, mismatches, strand, class: className, bases } of matches)
      out.appendText(`${sequence}\t${start}\t${end}\t${pattern}\t${mismatches}\t${strand}\t${className}\t${bases}\n`)
    yield takeChunk(out, options)
  }
}

class Search {
  private readonly catalog: Catalog
  private readonly bases: StoredBases
  private readonly mismatches: number
  private readonly flank: number

  constructor(
    private readonly snapshot: Snapshot,
    private readonly patterns: Pattern[],
    private readonly options: SearchOptions & Job,
  ) {
    this.mismatches = wholeNumber('mismatches', options.mismatches ?? 0, 0, MAX_MISMATCHES)
    this.flank = wholeNumber('flank', options.flank ?? 0, 0)
    const short = patterns.find(({ masks }) => masks.length <= this.mismatches)
    if (short) throw badOption(`with ${this.mismatches} mismatches, ${short.name} would match everywhere`)
    this.catalog = new Catalog(snapshot)
    this.bases = new StoredBases(snapshot)
    for (const sequence of this.catalog.sequences(options.class)) this.bases.require(sequence)
  }

  /** A list may be empty. */
  async *run({ pool }: Store): AsyncGenerator<Match[]> {
    const { snapshot, options, mismatches } = this
    const probes = this.patterns.flatMap(({ masks }) => [masks, reversedMasks(masks)])
    if (probes.length === 0) return
    const { classId } = snapshot.classes.select(options.class)
    const extents = ofClass(Extents.of(snapshot).stored, classId)
    const total = totalOf(extents, 'length')
    const cost = mismatches === 0 ? 1 : COUNTING_COST * (1 + mismatches)
    const isSmall = total * probes.length * cost < SMALL_SEARCH_BASES
    const searchPages = pool.bind(searchTask, { probes, mismatches }, options)
    const batches = inBatches(extents, Math.ceil((isSmall ? SMALL_TASK_TRIES : TASK_TRIES) / probes.length))
    const searched = inOrder(batches, 2 * pool.width, async (pages) => ({
      pages,
      found: await searchPages(pages, isSmall),
    }))
    let done = 0
    for await (const { pages, found } of searched) {
      for (const [place, { start, length }] of pages.entries()) {
        yield* this.confirmed(start, found[place], probes.length)
        done += length
      }
      options.onProgress?.({ stage: 'searching', done, total })
      yield []
    }
  }

  private *confirmed(pageStart: number, candidates: Float64Array, probes: number): Generator<Match[]> {
    for (let from = 0; from < candidates.length; from += MATCHES_AT_ONCE) {
      yield Array.from(candidates.subarray(from, from + MATCHES_AT_ONCE)).flatMap(
        (candidate) => this.matchAt(pageStart + Math.floor(candidate / probes), candidate % probes) ?? [],
      )
    }
  }

  /** A page does not know where its sequences end, and may not hold the whole of a long pattern. */
  private matchAt(position: number, probe: number): Match | undefined {
    const { name, masks } = this.patterns[probe >> 1]
    const reversed = probe % 2 === 1
    const { page, sequence, owner } = this.catalog.findIndexed(position)
    const start = position - page.starts[sequence]
    const room = page.starts[sequence + 1] - position - masks.length
    if (room < 0) return undefined
    const [before, after] = [Math.min(this.flank, start), Math.min(this.flank, room)]
    const letters = this.bases.letters(position - before, position + masks.length + after, reversed)
    const mismatches = countMismatches(masks, letters.subarray(reversed ? after : before))
    if (mismatches > this.mismatches) return undefined
    return {
      sequence: page.name(sequence),
      start,
      end: start + masks.length,
      pattern: name,
      mismatches,
      strand: reversed ? '-' : '+',
      class: owner.name,
      bases: letters.toString('latin1'),
    }
  }
}

function countMismatches(masks: Uint8Array, letters: Uint8Array): number {
  return masks.reduce((count, mask, at) => count + +(letters[at] === N || (MASKS[letters[at]] & mask) === 0), 0)
}

function* inBatches(extents: readonly Extent[], size: number): Generator<(SearchedPage & { start: number })[]> {
  let batch = []
  for (const extent of extents) {
    for (let number = 0; number < pagesIn(extent); number++) {
      const stored = extent.attachment.readPage(extent.firstPage + number)
      const offset = number * PAGE_BASES
      batch.push({ stored, start: extent.start + offset, length: Math.min(PAGE_BASES, extent.length - offset) })
      if (batch.length < size) continue
      yield batch
      batch = []
    }
  }
  if (batch.length > 0) yield batch
}
