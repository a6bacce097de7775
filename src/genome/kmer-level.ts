import { LearnedLevel } from '../engine/learned-level.js'
import type { ReadScope } from '../engine/level/level-base.js'
import type { ClassOption, DatabaseOptions } from '../engine/level/options.js'
import { Serial } from '../engine/serial.js'
import type { StoreStats } from '../engine/stats.js'
import type { Store, StoreOptions } from '../engine/store.js'
import type { JobOptions } from '../engine/task.js'
import type { Schema } from '../engine/view.js'
import { StoreError, wholeNumber } from '../errors.js'
import type { IndexOptions, IndexResult, IndexSources } from './bulk/load.js'
import { Catalog, type Place, type Sequence } from './catalog.js'
import { Classifier, type ReadClasses, type ReadClassOptions } from './classify/classifier.js'
import type { ClassifyFilesOptions } from './classify/classify-files.js'
import type { ReportRow } from './classify/report.js'
import { countOverflow, KmerCodec } from './kmer-codec.js'
import { encodeBases } from './reader/bases.js'
import type { SequenceSource } from './reader/read-sequences.js'
import type { DumpOptions } from './report/dump.js'
import type { Spectrum, SpectrumOptions, Totals } from './report/spectrum.js'
import type { QueryOptions, QuerySource } from './report/query.js'
import { checkedSettings, KMER_LAYER, type KmerOptions, newSchema, requirePositions } from './settings.js'
import { type ShardInfo, shardInfo } from './shards/label.js'
import { type FoundHits, type Hits, Windows } from './windows.js'

export interface KmerLevelOptions
  extends KmerOptions, Omit<DatabaseOptions<string, number[]>, 'keyEncoding' | 'valueEncoding'> {}

export interface KmerReadOptions extends ClassOption {
  snapshot?: ReturnType<LearnedLevel['snapshot']>
}

export type ClassifyReadOptions = ReadClassOptions & Pick<KmerReadOptions, 'snapshot'>

export interface Location extends Place {
  strand: '+' | '-'
}

export interface KmerStats extends StoreStats, Totals {
  k: number
  canonical: boolean
  counts: boolean
  shard?: ShardInfo
}

/** The codec does the encoding, straight into the store's buffers, so abstract-level has none to do. */
const untouched = <T>(data: T): T => data
const ENCODINGS = {
  keyEncoding: { name: 'kmer', format: 'utf8', encode: untouched, decode: untouched },
  valueEncoding: { name: 'positions', format: 'utf8', encode: untouched, decode: untouched },
} as DatabaseOptions<string, number[]>

const BASES = ['A', 'C', 'G', 'T']

/** A database from k-mers to their positions. */
export class KmerLevel extends LearnedLevel<string, number[]> {
  declare protected codec: KmerCodec
  protected override readonly layer = KMER_LAYER
  #windows!: Windows
  #classifier: Classifier | undefined
  #asked!: KmerOptions
  /** Each load takes its coordinates from where the last one ended. */
  readonly #loads = new Serial()

  constructor(location: string, options?: KmerLevelOptions) {
    super(location, { ...options, ...ENCODINGS })
  }

  /** Known once the store is open. */
  get k(): number {
    return this.codec.k
  }

  /** How many times the k-mer occurs: 0 if it is absent. */
  count(kmer: string, options?: KmerReadOptions): number {
    const count = this.find(kmer, options as ReadScope, 0) ? this.#windows.countFound() : 0
    if (count > Number.MAX_SAFE_INTEGER) throw countOverflow(kmer)
    return count
  }

  /** A count for each window of the read. One with an N has 0. */
  counts(read: string | Uint8Array, options?: KmerReadOptions): Float64Array {
    const moment = this.momentOf(options as ReadScope)
    return this.#windows.counts(moment, moment.view.classes.select(options?.class), encodeBases(read))
  }

  /** The positions of every window of the read: the first `maxHits` of each, or all. */
  scan(read: string | Uint8Array, options?: KmerReadOptions & { maxHits?: number }): Hits {
    const moment = this.momentOf(options as ReadScope)
    requirePositions(this.codec)
    const { maxHits = Infinity } = options ?? {}
    if (maxHits !== Infinity) wholeNumber('maxHits', maxHits, 0)
    return this.#windows.hits(moment, moment.view.classes.select(options?.class), encodeBases(read), maxHits)
  }

  /** The stored k-mers that overlap this one by k - 1, oriented as it is. */
  neighbors(kmer: string, options?: KmerReadOptions): { next: string[]; previous: string[] } {
    const stored = (candidate: string): boolean => this.find(candidate, options as ReadScope, 0)
    // Refuses a malformed k-mer, even if the fault is in a letter that no neighbour keeps.
    stored(kmer)
    const bases = kmer.toUpperCase().replaceAll('U', 'T')
    return {
      next: BASES.map((base) => bases.slice(1) + base).filter(stored),
      previous: BASES.map((base) => base + bases.slice(0, -1)).filter(stored),
    }
  }

  /** Where the k-mer occurs in indexed sequences. */
  locate(kmer: string, options?: KmerReadOptions): Location[] {
    const moment = this.momentOf(options as ReadScope)
    requirePositions(this.codec)
    if (!this.find(kmer, options as ReadScope)) return []
    const found: FoundHits = { positions: [], strands: [] }
    this.#windows.gather(moment, this.codec.flipped, Infinity, found)
    const catalog = Catalog.of(moment.view)
    const locations: Location[] = []
    for (const [hit, strand] of found.strands.entries()) {
      if (strand === 0) continue
      catalog.seekIndexed(found.positions[hit])
      locations.push(Object.assign(catalog.placeOf(found.positions[hit]), { strand: strand > 0 ? '+' : '-' } as const))
    }
    return locations
  }

  /** The place of a coordinate that `index` wrote, or undefined if no sequence has it. */
  resolve(position: number, options?: KmerReadOptions): Place | undefined {
    const { view } = this.momentOf(options as ReadScope)
    requirePositions(this.codec)
    const only = options?.class === undefined ? undefined : view.classes.get(options.class).name
    const place = Catalog.of(view).resolve(wholeNumber('a position', position, 0))
    return only === undefined || place?.class === only ? place : undefined
  }

  /** The indexed sequences, in the order of their coordinates. */
  sequences(options?: KmerReadOptions): Sequence[] {
    const { view } = this.momentOf(options as ReadScope)
    requirePositions(this.codec)
    return Catalog.of(view).sequences(options?.class)
  }

  /** Loads FASTA or FASTQ files, or sequences in memory: all of them or, if it fails, none. */
  index(sources: IndexSources, options: IndexOptions = {}): Promise<IndexResult> {
    return this.whenOpen((store) =>
      store.job(options, (job) =>
        this.#loads.run(async () => (await import('./bulk/load.js')).load(store, sources, { ...options, ...job })),
      ),
    )
  }

  /** The class that holds most of the k-mers of a read and its mate, on either strand. */
  classify(read: string | Uint8Array, options?: ClassifyReadOptions): ReadClasses
  classify(read: string | Uint8Array, mate?: string | Uint8Array, options?: ClassifyReadOptions): ReadClasses
  classify(
    read: string | Uint8Array,
    mate?: string | Uint8Array | ClassifyReadOptions,
    options: ClassifyReadOptions = {},
  ): ReadClasses {
    if (typeof mate === 'object' && !ArrayBuffer.isView(mate)) return this.classify(read, undefined, mate ?? options)
    const moment = this.momentOf(options as ReadScope)
    if (!this.#classifier?.serves(moment, options)) this.#classifier = new Classifier(moment, options)
    return this.#classifier.classify(read, mate)
  }

  /** Classifies every read of some files on all threads, as the `classify` command does, and returns its report. */
  classifyFiles(sources: string | readonly SequenceSource[], options: ClassifyFilesOptions = {}): Promise<ReportRow[]> {
    return this.whenOpen((store) =>
      store.job(options, async (job) => {
        const { classifyFiles } = await import('./classify/classify-files.js')
        const listed = typeof sources === 'string' ? [sources] : sources
        return store.withTables((view) => classifyFiles(store, view, listed, { ...options, ...job }))
      }),
    )
  }

  /** Fills this store, which must be empty, from a complete set of shards in any order. It takes on their settings. */
  merge(shards: readonly string[], options: JobOptions = {}): Promise<void> {
    return this.whenOpen((store) =>
      store.job(options, (job) =>
        this.#loads.run(async () => {
          const { merge } = await import('./shards/merge.js')
          await merge(store, shards, this.#asked, job)
          this.adopt(store, this.#asked)
        }),
      ),
    )
  }

  /** The text of the `query` command, in chunks. */
  async *query(source: QuerySource, options: QueryOptions = {}): AsyncGenerator<Uint8Array> {
    const { query } = await import('./report/query.js')
    yield* await this.whenOpen(async (store) => query(store, source, options))
  }

  /** The text of the `dump` command, in chunks. */
  async *dump(options: DumpOptions = {}): AsyncGenerator<Uint8Array> {
    const { dump } = await import('./report/dump.js')
    yield* await this.whenOpen(async (store) => dump(store, options))
  }

  /** How many k-mers have each count, by rising count. */
  histo(options: SpectrumOptions = {}): Promise<Spectrum> {
    return this.whenOpen((store) =>
      store.job(options, async (job) => (await import('./report/spectrum.js')).spectrum(store, { ...options, ...job })),
    )
  }

  override async stats(options: JobOptions = {}): Promise<KmerStats> {
    const [spectrum, stats] = await Promise.all([this.histo(options), super.stats(options)])
    const { totalsOf } = await import('./report/spectrum.js')
    const shard = shardInfo(this.store.view.schema)
    const { k, counts, strands } = this.codec
    return { k, canonical: strands.canonical, counts, ...(shard && { shard }), ...totalsOf(spectrum), ...stats }
  }

  protected override newSchema(options: StoreOptions & KmerOptions): Schema {
    return newSchema(options)
  }

  protected override adopt(store: Store, options: StoreOptions & KmerOptions): void {
    this.codec = new KmerCodec(checkedSettings(store.folder, store.view.schema, options))
    this.#windows = new Windows(this.codec, store.lookup)
    this.#asked = options
  }

  protected override _sublevel(): never {
    throw new StoreError(
      'LEVEL_NOT_SUPPORTED',
      'every key of a KmerLevel is a k-mer, so it has classes and no sublevels',
    )
  }
}
