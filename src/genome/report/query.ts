import { ByteBuffer } from '../../codec/bytes.js'
import { borrowSnapshot, type Snapshot, type SnapshotHandle, type Store } from '../../engine/index.js'
import { badInput, badOption, StoreError } from '../../errors.js'
import type { ClassOption } from '../../level/options.js'
import { untilAborted } from '../../runtime/abortable.js'
import { inOrder } from '../../runtime/concurrency.js'
import type { Job, JobOptions } from '../../runtime/job.js'
import type { BoundTask } from '../../runtime/pool.js'
import { task } from '../../runtime/task.js'
import { turnIfDue } from '../../runtime/turns.js'
import { KmerCodec } from '../index/kmer-codec.js'
import { requirePositions, settingsOf } from '../index/settings.js'
import { BREAK, encodeKmer } from '../sequence/bases.js'
import type { KmerList } from '../sequence/kmer-lists.js'
import type { ReadOptions, SequenceSources } from '../sequence/read-sequences.js'
import { Strands } from '../sequence/strands.js'
import { BedWriter } from './bed.js'
import { CountLines } from './count-lines.js'
import { NO_TEXT, streamInTurns } from './in-turns.js'
import { TAB, takeChunk, type TextOptions } from './lines.js'
import { RecordNames } from './record-names.js'
import { UnansweredRecords } from './unanswered.js'
import { WindowLookup } from './window-lookup.js'

type KmerLists = Iterable<KmerList> | AsyncIterable<KmerList>

/** Sequences, for all their windows; lists of k-mers, each answered before the next is taken; or both, in that order. */
export type QuerySource =
  { sequences: SequenceSources; kmers?: KmerLists } | { sequences?: undefined; kmers: KmerLists }

export interface QueryOptions extends JobOptions, ClassOption, TextOptions, Pick<ReadOptions, 'onWarning'> {
  /** Add two columns to each line: the name of the record, and the k-mer's offset in it. Only for sequences. */
  names?: boolean
}

interface Block {
  codes: Uint8Array
  names?: RecordNames
}

/** A block for a worker, and shared memory for the count of each of its windows. */
interface Counting {
  codes: Uint8Array
  counts: Float64Array
}

/** Blocks this large let a sorted sweep of the tables replace a read for each k-mer. */
const MAX_BLOCK_BASES = 4 << 20
/** Fewer windows than this are answered before a worker could start. */
const SMALL_BLOCK_BASES = 1 << 17
/** A file this large will need the workers, which can start while it is read. */
const MIN_PREPARED_BYTES = 4 * SMALL_BLOCK_BASES
/** Seeds are few enough to sweep several times, so that early blocks are printed while the rest are counted. */
const PACKED_BLOCKS_EACH = 3
/** Lets a block that begins with an overlap use the memory of one that did not. */
const SPARE_COUNT_BYTES = 1 << 12
/** The working memory of one window, besides two copies of its key. */
const WINDOW_BYTES = 48
/** So many take about a millisecond on the calling thread. */
const KMERS_AT_ONCE = 1024
/** The positions of so many are found together, between turns of the event loop. */
const WINDOWS_AT_ONCE = 4096
/** A k-mer with so many positions is read by itself, a chunk at a time. */
const HITS_AT_ONCE = 256

export function query(store: Store, source: QuerySource, options: QueryOptions): AsyncGenerator<Uint8Array> {
  return streamInTurns(store, options, (snapshot, job) =>
    new Query(store, snapshot, { ...options, ...job }).answer(source),
  )
}

class Query {
  private readonly options: QueryOptions
  private readonly codec: KmerCodec
  private readonly windows: WindowLookup
  private readonly width: number
  private readonly maxBlockBases: number
  private readonly countInWorker: BoundTask<Counting, void>
  private readonly out = new ByteBuffer()
  private readonly countLines: CountLines
  /** The memory of counts that have been printed. */
  private readonly spare: ArrayBufferLike[] = []
  private readonly key = new ByteBuffer()

  constructor(
    private readonly store: Store,
    private readonly snapshot: Snapshot,
    options: QueryOptions & Job,
  ) {
    this.options = options
    this.codec = new KmerCodec(settingsOf(snapshot.schema))
    this.windows = new WindowLookup(this.codec)
    this.countLines = new CountLines(this.codec.k, this.codec.strands.canonical, this.out)
    // Blocks wait to be read and printed, and a thread's last may wait for the collector.
    const bytesPerBase = 4 * (WINDOW_BYTES + 2 * this.codec.strands.keyBytes)
    const lease = store.memory.lease(options, { threads: store.pool.width, mostEach: MAX_BLOCK_BASES * bytesPerBase })
    this.width = lease.threads
    this.maxBlockBases = lease.bytesEach / bytesPerBase
    this.countInWorker = store.pool.bind(
      countTask,
      {
        handle: snapshot.handle,
        className: options.class,
        memory: snapshot.derivesRows ? store.memory.total / 2 / lease.threads : 0,
      },
      options,
    )
    snapshot.classes.select(options.class)
    if (options.positions) requirePositions(this.codec)
  }

  async *answer({ sequences, kmers }: QuerySource): AsyncGenerator<Uint8Array> {
    if (sequences === undefined && kmers === undefined) throw badOption('a query needs sequences or kmers')
    if (this.options.names && kmers !== undefined)
      throw badOption('names are for the records of -s, and k-mers have none')
    if (sequences !== undefined) yield* this.answerSequences(sequences, kmers === undefined)
    for await (const list of untilAborted(kmers ?? [], this.options.signal)) yield* this.lines(this.codesOfKmers(list))
  }

  /** Records with no window are a failure if nothing else is answered, and otherwise a warning. */
  private async *answerSequences(sequences: SequenceSources, isAll: boolean): AsyncGenerator<Uint8Array> {
    const unanswered = new UnansweredRecords(this.codec.k)
    yield* this.lines(this.codesOfSequences(sequences, unanswered))
    const { message, anyAnswered } = unanswered
    if (message === undefined) return
    if (isAll && !anyAnswered) throw badInput(message)
    const { warn } = await import('../../io/input.js')
    warn(this.options, message)
  }

  private async *lines(blocks: AsyncIterable<Block>): AsyncGenerator<Uint8Array> {
    if (this.options.positions) {
      for await (const block of blocks) yield* this.positionLines(block)
      return
    }
    const count = async (block: Block): Promise<[Block, Float64Array]> => [block, await this.count(block.codes)]
    for await (const [{ codes, names }, counts] of inOrder(blocks, this.width, count)) {
      for (const _ of this.countLines.write(codes, counts, names)) yield takeChunk(this.out, this.options)
      if (codes.length >= SMALL_BLOCK_BASES) this.spare.push(counts.buffer)
    }
  }

  /** A long list is shared among the threads, once all of it has been checked. */
  private async *codesOfKmers(kmers: KmerList): AsyncGenerator<Block> {
    const { k } = this.codec
    const codes = new Uint8Array(kmers.length * (k + 1)).fill(BREAK)
    for (let place = 0; place < kmers.length; place++) {
      if (!encodeKmer(kmers[place], k, codes, place * (k + 1))) this.refuseKmer(kmers, place)
      if (place % KMERS_AT_ONCE === KMERS_AT_ONCE - 1) await turnIfDue()
    }
    const shares = Math.max(1, Math.min(this.width, Math.floor(codes.length / SMALL_BLOCK_BASES)))
    const size = Math.ceil(kmers.length / shares) * (k + 1)
    for (let start = 0; start < codes.length; start += size) yield { codes: codes.slice(start, start + size) }
  }

  /** Throws the codec's error for it. */
  private refuseKmer(kmers: KmerList, place: number): void {
    try {
      this.codec.load(kmers[place])
    } catch (error) {
      const { code, message } = error as StoreError
      throw kmers.placeOf ? new StoreError(code, `${kmers.placeOf(place)}: ${message}`) : error
    }
  }

  private async *codesOfSequences(sources: SequenceSources, unanswered: UnansweredRecords): AsyncGenerator<Block> {
    const { readChunks, sizeOf } = await import('../sequence/chunks.js')
    const { listSources, sourceName } = await import('../sequence/read-sequences.js')
    const blocks = this.width * (settingsOf(this.snapshot.schema).packed ? PACKED_BLOCKS_EACH : 1)
    const { k } = this.codec
    const { signal, onProgress, onWarning, positions } = this.options
    for (const source of listSources(sources)) {
      const size = sizeOf(source)
      if (size > MIN_PREPARED_BYTES && size < Infinity && !positions) this.store.pool.prepare(countTask, this.width)
      const evenShare = Math.max(SMALL_BLOCK_BASES, positions ? 0 : size / blocks)
      const blockBases = Math.ceil(Math.min(this.maxBlockBases, evenShare))
      for await (const { block, chunk } of readChunks(source, k, { blockBases, signal, onWarning })) {
        onProgress?.({ stage: 'querying', done: block.consumed, total: block.size })
        const codes = Buffer.concat([chunk.overlap, chunk.codes])
        unanswered.add(sourceName(source), block, codes)
        yield { codes, names: this.options.names ? new RecordNames(block, chunk.overlap.length) : undefined }
      }
    }
  }

  private async count(codes: Uint8Array): Promise<Float64Array> {
    const { snapshot, options } = this
    if (codes.length < SMALL_BLOCK_BASES)
      return this.windows.counts(snapshot, snapshot.classes.select(options.class), codes)
    const bytes = codes.length * Float64Array.BYTES_PER_ELEMENT
    const kept = this.spare.pop()
    const memory = kept && kept.byteLength >= bytes ? kept : new SharedArrayBuffer(bytes + SPARE_COUNT_BYTES)
    const counts = new Float64Array(memory, 0, codes.length - this.codec.k + 1)
    await this.countInWorker({ codes, counts })
    return counts
  }

  private *positionLines({ codes, names }: Block): Generator<Uint8Array> {
    const { snapshot, options } = this
    const { k, canonical } = this.codec.strands
    const selection = snapshot.classes.select(options.class)
    const bed = new BedWriter(snapshot, (tag) => selection.shows(tag), options, this.out)
    const strands = new Strands(k, canonical)
    strands.pack(new DataView(codes.buffer, codes.byteOffset), 0, codes.length)
    for (let first = 0; first + k <= codes.length; first += WINDOWS_AT_ONCE) {
      const some = codes.subarray(first, first + WINDOWS_AT_ONCE + k - 1)
      const hits = this.windows.hits(snapshot, selection, some, HITS_AT_ONCE)
      for (let i = 0, window = first; i + k <= some.length; i++, window++) {
        if (hits.starts[i] === hits.starts[i + 1]) continue
        const origin = strands.originOf(window)
        bed.begin(this.keyAt(strands, window).bytes, 0, origin !== window)
        bed.lastColumns.length = 0
        names?.write(window, TAB, bed.lastColumns)
        if (hits.starts[i + 1] - hits.starts[i] === HITS_AT_ONCE)
          yield* bed.writeLongKey(this.keyAt(strands, origin).copy())
        else if (bed.writeHits(hits, i)) yield bed.takeChunk()
      }
      yield NO_TEXT
    }
    yield* bed.finish()
  }

  /** It is valid until the next call. */
  private keyAt(strands: Strands, origin: number): ByteBuffer {
    this.key.length = 0
    strands.writeKey(origin, this.key)
    return this.key
  }
}

/** A block this large sweeps the rows, and needs no cache. Packed sequence does. */
async function startCounting(setup: {
  handle: SnapshotHandle
  className?: string
  memory: number
}): Promise<(block: Counting) => void> {
  const snapshot = await borrowSnapshot(setup.handle, setup.memory)
  const selection = snapshot.classes.select(setup.className)
  // Each block has its own buffers, which are too large to keep.
  return ({ codes, counts }) =>
    void new WindowLookup(new KmerCodec(settingsOf(snapshot.schema))).counts(snapshot, selection, codes, counts.fill(0))
}

const countTask = task(import.meta.url, startCounting)
