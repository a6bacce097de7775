import { untilAborted } from '../../codec/abortable.js'
import { ByteBuffer } from '../../codec/bytes.js'
import type { ClassOption } from '../../engine/level/options.js'
import { inOrder, widthWithin } from '../../engine/pool.js'
import { Lookup } from '../../engine/read/lookup.js'
import type { Store } from '../../engine/store.js'
import { type JobOptions, task } from '../../engine/task.js'
import { LATEST, View, type ViewHandle } from '../../engine/view.js'
import { badOption, StoreError } from '../../errors.js'
import { KmerCodec } from '../kmer-codec.js'
import { BREAK, encodeBases } from '../reader/bases.js'
import type { KmerList } from '../reader/kmer-lists.js'
import type { ReadOptions, SequenceSources } from '../reader/read-sequences.js'
import { requirePositions, settingsOf } from '../settings.js'
import { Windows } from '../windows.js'
import { BedWriter } from './bed.js'
import { CHUNK_BYTES, takeChunk, type TextOptions, writeCountLine } from './lines.js'
import { streamOf } from './stream.js'
import { UnansweredRecords } from './unanswered.js'

type KmerLists = Iterable<KmerList> | AsyncIterable<KmerList>

/** Sequences, for all their windows; lists of k-mers, each answered before the next is taken; or both, in that order. */
export type QuerySource =
  { sequences: SequenceSources; kmers?: KmerLists } | { sequences?: undefined; kmers: KmerLists }

export interface QueryOptions extends JobOptions, ClassOption, TextOptions, Pick<ReadOptions, 'onWarning'> {}

/** Blocks this large let a sorted sweep of the tables replace a read for each k-mer. */
const MAX_BLOCK_BASES = 4 << 20
/** Fewer windows than this are answered before a worker could start. */
const SMALL_BLOCK_BASES = 1 << 17
/** The working memory of one window, besides two copies of its key. */
const WINDOW_BYTES = 48

export function query(store: Store, source: QuerySource, options: QueryOptions): AsyncGenerator<Uint8Array> {
  return streamOf(store, options, (view, signal) => new Query(store, view, { ...options, signal }).answer(source))
}

class Query {
  private readonly store: Store
  private readonly view: View
  private readonly options: QueryOptions
  private readonly codec: KmerCodec
  private readonly windows: Windows
  private readonly width: number
  private readonly out = new ByteBuffer()
  private readonly key = new ByteBuffer()

  constructor(store: Store, view: View, options: QueryOptions) {
    this.store = store
    this.view = view
    this.options = options
    this.codec = new KmerCodec(settingsOf(view.schema))
    this.windows = new Windows(this.codec, store.lookup)
    this.width = widthWithin(store.memory, store.pool.width)
    view.classes.select(options.class)
    if (options.positions) requirePositions(this.codec)
  }

  async *answer({ sequences, kmers }: QuerySource): AsyncGenerator<Uint8Array> {
    if (sequences === undefined && kmers === undefined) throw badOption('a query needs sequences or kmers')
    if (sequences !== undefined) yield* this.answerSequences(sequences, kmers === undefined)
    if (kmers !== undefined) yield* this.lines(this.codesOfKmers(kmers), 1)
  }

  /** Records with no window are a failure if nothing else is answered, and otherwise a warning. */
  private async *answerSequences(sequences: SequenceSources, isAll: boolean): AsyncGenerator<Uint8Array> {
    const unanswered = new UnansweredRecords(this.codec.k)
    yield* this.lines(this.codesOfSequences(sequences, unanswered), this.width)
    const { message, anyAnswered } = unanswered
    if (message === undefined) return
    if (isAll && !anyAnswered) throw new StoreError('LEARNED_BAD_INPUT', message)
    const { warn } = await import('../../codec/input.js')
    warn(this.options, message)
  }

  private async *lines(blocks: AsyncIterable<Uint8Array>, width: number): AsyncGenerator<Uint8Array> {
    if (this.options.positions) {
      for await (const codes of blocks) yield* this.positionLines(codes)
      return
    }
    const count = async (codes: Uint8Array): Promise<[Uint8Array, Float64Array]> => [codes, await this.count(codes)]
    for await (const [codes, counts] of inOrder(blocks, width, count)) yield* this.countLines(codes, counts)
  }

  private async *codesOfKmers(lists: KmerLists): AsyncGenerator<Uint8Array> {
    const { k } = this.codec
    for await (const kmers of untilAborted(lists, this.options.signal)) {
      const codes = new Uint8Array(kmers.length * (k + 1)).fill(BREAK)
      for (const [place, kmer] of kmers.entries()) {
        this.checkKmer(kmers, place)
        encodeBases(kmer, codes.subarray(place * (k + 1)))
      }
      yield codes
    }
  }

  private checkKmer(kmers: KmerList, place: number): void {
    try {
      this.key.length = 0
      this.codec.writeKey(kmers[place], this.key)
    } catch (error) {
      const { code, message } = error as StoreError
      throw kmers.placeOf ? new StoreError(code, `${kmers.placeOf(place)}: ${message}`) : error
    }
  }

  private async *codesOfSequences(sources: SequenceSources, unanswered: UnansweredRecords): AsyncGenerator<Uint8Array> {
    const { readChunks, sizeOf } = await import('../chunks.js')
    const { listSources, sourceName } = await import('../reader/read-sequences.js')
    const { width } = this
    const { k, strands } = this.codec
    const { signal, onProgress, onWarning } = this.options
    // A thread's last block may wait for the collector while it works on the next.
    const affordable = this.store.memory / 4 / width / (WINDOW_BYTES + 2 * strands.keyBytes)
    for (const source of listSources(sources)) {
      const evenShare = Math.max(SMALL_BLOCK_BASES, sizeOf(source) / width)
      const blockBases = Math.ceil(Math.min(MAX_BLOCK_BASES, affordable, evenShare))
      for await (const { block, chunk } of readChunks(source, k, { blockBases, signal, onWarning })) {
        onProgress?.({ stage: 'querying', done: block.consumed, total: block.size })
        const codes = Buffer.concat([chunk.overlap, chunk.codes])
        unanswered.add(sourceName(source), block, codes)
        yield codes
      }
    }
  }

  private count(codes: Uint8Array): Float64Array | Promise<Float64Array> {
    const { view, options } = this
    if (codes.length >= SMALL_BLOCK_BASES) {
      return this.store.pool.run(countTask, { view: view.handle(), className: options.class, codes })
    }
    return this.windows.counts({ view, horizon: view.horizon }, view.classes.select(options.class), codes)
  }

  private *countLines(codes: Uint8Array, counts: Float64Array): Generator<Uint8Array> {
    const windows = this.codec.strands.loadCodes(codes, codes.length)
    for (let window = 0; window < windows;) {
      window = this.writeCounts(window, windows, counts)
      yield takeChunk(this.out, this.options)
    }
  }

  /** Writes lines until the chunk is full, and returns the window that it reached. */
  private writeCounts(window: number, windows: number, counts: Float64Array): number {
    const { key, out } = this
    const { k, strands } = this.codec
    for (; window < windows && out.length < CHUNK_BYTES; window++) {
      const origin = strands.origins[window]
      key.length = 0
      strands.writeKey(origin, key)
      writeCountLine(key.bytes, 0, k, counts[strands.offsetOf(origin)], out)
    }
    return window
  }

  private *positionLines(codes: Uint8Array): Generator<Uint8Array> {
    const { view, key, options } = this
    const { strands } = this.codec
    const moment = { view, horizon: view.horizon }
    const selection = view.classes.select(options.class)
    const bed = new BedWriter(view, (tag) => selection.shows(tag), options, this.out)
    const asked = new ByteBuffer()
    // Other calls use the store's lookup while a chunk is out.
    const found = new Lookup()
    const windows = strands.loadCodes(codes, codes.length)
    for (let window = 0; window < windows; window++) {
      const origin = strands.origins[window]
      key.length = asked.length = 0
      strands.writeKey(origin, key)
      if (!found.find(moment, selection, key.view, 0, key.length, 0)) continue
      strands.writeKey(strands.offsetOf(origin), asked)
      bed.begin(asked.bytes, 0, strands.strandOf(origin) === 1)
      if (found.skipped > 0) yield* bed.writeLongKey(key.copy())
      else for (bed.take(found.parts, 0, found.parts.values.count); bed.fillChunk();) yield bed.takeChunk()
    }
    yield* bed.finish()
  }
}

/** A block this large visits most leaves, so it is spared the loading of filters. */
function countWindows(input: { view: ViewHandle; className: string | undefined; codes: Uint8Array }): Float64Array {
  const view = View.borrow(input.view, 0)
  const windows = new Windows(new KmerCodec(settingsOf(view.schema)), new Lookup())
  return windows.counts({ view, horizon: LATEST }, view.classes.select(input.className), input.codes)
}

const countTask = task(import.meta.url, countWindows)
