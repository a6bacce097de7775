import type {
  AbstractIterator,
  AbstractIteratorOptions,
  AbstractKeyIterator,
  AbstractKeyIteratorOptions,
  AbstractValueIterator,
  AbstractValueIteratorOptions,
} from 'abstract-level'
import { ByteBuffer } from '../codec/bytes.js'
import {
  type Reader,
  type Schema,
  type Snapshot,
  type Store,
  type StoreOptions,
  type StoreStats,
  WHOLE,
} from '../engine/index.js'
import { StoreError, wholeNumber } from '../errors.js'
import { CODEC_ENCODING } from '../level/codec.js'
import type { IteratorOptions } from '../level/entry-reader.js'
import { LearnedLevel } from '../level/learned-level.js'
import type { ClassOption, DatabaseOptions, ReadExtras } from '../level/options.js'
import type { JobOptions } from '../runtime/job.js'
import type { IndexOptions, IndexResult, IndexSources } from './build/load.js'
import { type ReadClasses, ReadClassifier, type ReadClassOptions } from './classify/classifier.js'
import type { ClassifyFilesOptions } from './classify/classify-files.js'
import type { ReportRow } from './classify/output/report.js'
import type { TaxonomySource } from './classify/taxonomy/assignments.js'
import type { TaxonomyOptions } from './classify/taxonomy/set-taxonomy.js'
import { type Taxon, Tree } from './classify/taxonomy/tree.js'
import { Catalog, type Place, placeIn, type Sequence } from './index/catalog.js'
import { type FoundHits, gatherHits, type Hits } from './index/hits.js'
import { countOverflow, KmerCodec } from './index/kmer-codec.js'
import { checkedSettings, type KmerOptions, newSchema, requirePositions, settingsOf } from './index/settings.js'
import { type ShardInfo, shardInfo } from './index/shard-label.js'
import { KMER_LAYER } from './layer.js'
import type { ExtractOptions, ExtractSource } from './regions/extract.js'
import { type RegionOptions, Regions } from './regions/regions.js'
import type { Match, PatternSources, SearchLineOptions, SearchOptions } from './regions/search.js'
import type { DumpOptions } from './report/dump.js'
import { FrequentKmers } from './report/frequent-kmers.js'
import { NeighborLookup, type Neighbors } from './report/neighbor-lookup.js'
import type { QueryOptions, QuerySource } from './report/query.js'
import type { Spectrum, SpectrumOptions, Totals } from './report/spectrum.js'
import { WindowLookup } from './report/window-lookup.js'
import type { SequenceSource } from './sequence/read-sequences.js'

export interface KmerLevelOptions
  extends KmerOptions, Omit<DatabaseOptions<string, number[]>, 'keyEncoding' | 'valueEncoding'> {}

export interface KmerReadOptions extends ClassOption {
  snapshot?: ReturnType<LearnedLevel['snapshot']>
}

export interface CountOption {
  /** Pass over k-mers with a lower count, which is that in `class` if one is given. */
  minCount?: number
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

const ENCODINGS = { keyEncoding: CODEC_ENCODING, valueEncoding: CODEC_ENCODING } as DatabaseOptions<string, number[]>

/** A database from k-mers to their positions or, if it is made with `counts`, to their counts. */
export class KmerLevel extends LearnedLevel<string, number[]> {
  declare iterator: <Key = string, Value = number[]>(
    options?: AbstractIteratorOptions<Key, Value> & ReadExtras & CountOption,
  ) => AbstractIterator<this, Key, Value>
  declare keys: <Key = string>(
    options?: AbstractKeyIteratorOptions<Key> & ReadExtras & CountOption,
  ) => AbstractKeyIterator<this, Key>
  declare values: <Key = string, Value = number[]>(
    options?: AbstractValueIteratorOptions<Key, Value> & ReadExtras & CountOption,
  ) => AbstractValueIterator<this, Key, Value>
  declare protected codec: KmerCodec
  protected override readonly layer = KMER_LAYER
  #windows!: WindowLookup
  #neighbors!: NeighborLookup
  #classifier: ReadClassifier | undefined
  #asked!: KmerOptions
  readonly #key = new ByteBuffer()

  constructor(location: string, options?: KmerLevelOptions) {
    super(location, { ...options, ...ENCODINGS })
  }

  /** Known once the store is open. */
  get k(): number {
    return this.codec.k
  }

  /** How many times the k-mer occurs: 0 if it is absent. */
  count(kmer: string, options?: KmerReadOptions): number {
    const parts = this.find(kmer, options, 0)
    const count = parts === undefined ? 0 : this.codec.countOfParts(parts)
    if (count > Number.MAX_SAFE_INTEGER) throw countOverflow(kmer)
    return count
  }

  /** A count for each window of the read. One with an N has 0. */
  counts(read: string | Uint8Array, options?: KmerReadOptions): Float64Array {
    const snapshot = this.snapshotOf(options)
    return this.#windows.counts(snapshot, snapshot.classes.select(options?.class), this.#windows.encode(read))
  }

  /** The positions of every window of the read: the first `maxHits` of each, or all. */
  scan(read: string | Uint8Array, options?: KmerReadOptions & { maxHits?: number }): Hits {
    const snapshot = this.snapshotOf(options)
    requirePositions(this.codec)
    const { maxHits = Infinity } = options ?? {}
    if (maxHits !== Infinity) wholeNumber('maxHits', maxHits, 0)
    return this.#windows.hits(snapshot, snapshot.classes.select(options?.class), this.#windows.encode(read), maxHits)
  }

  /** The stored k-mers that overlap this one by k - 1, oriented as it is. */
  neighbors(kmer: string, options?: KmerReadOptions & CountOption): Neighbors {
    const snapshot = this.snapshotOf(options)
    return this.#neighbors.find(snapshot, snapshot.classes.select(options?.class), kmer, minCountOf(options))
  }

  /** Where the k-mer occurs in indexed sequences. */
  locate(kmer: string, options?: KmerReadOptions): Location[] {
    const snapshot = this.snapshotOf(options)
    requirePositions(this.codec)
    this.#key.length = 0
    const flipped = this.codec.writeKey(kmer, this.#key)
    const parts = snapshot.reader.find(this.#key, snapshot.classes.select(options?.class), WHOLE)
    if (!parts) return []
    const found: FoundHits = { positions: [], strands: [] }
    gatherHits(parts, snapshot.classes, flipped, Infinity, found)
    const catalog = new Catalog(snapshot)
    const locations: Location[] = []
    for (const [hit, strand] of found.strands.entries()) {
      if (strand === 0) continue
      const position = found.positions[hit]
      const { class: name, sequence, offset } = placeIn(catalog.findIndexed(position), position)
      locations.push({ class: name, sequence, offset, strand: strand > 0 ? '+' : '-' })
    }
    return locations
  }

  /** The place of a coordinate that `index` wrote, or undefined if no sequence has it. */
  resolve(position: number, options?: KmerReadOptions): Place | undefined {
    const snapshot = this.snapshotOf(options)
    requirePositions(this.codec)
    const only = options?.class === undefined ? undefined : snapshot.classes.get(options.class)
    const entry = new Catalog(snapshot).find(wholeNumber('a position', position, 0))
    return entry && (only === undefined || entry.owner === only) ? placeIn(entry, position) : undefined
  }

  /** The indexed sequences, in the order of their coordinates. */
  sequences(options?: KmerReadOptions): Sequence[] {
    const snapshot = this.snapshotOf(options)
    requirePositions(this.codec)
    return new Catalog(snapshot).sequences(options?.class)
  }

  /** The stored bases of a sequence or of part of it, in upper case, with N for every letter but A, C, G and T. */
  sequence(name: string, options?: KmerReadOptions & RegionOptions): string {
    const regions = new Regions(this.snapshotOf(options))
    return regions.letters(regions.find(name, options)).toString('latin1')
  }

  /** Every place, on either strand, where a pattern matches the stored sequence, in the order of their coordinates. */
  async search(patterns: PatternSources, options: SearchOptions = {}): Promise<Match[]> {
    const { search } = await import('./regions/search.js')
    const lists: Match[][] = []
    for await (const matches of await this.whenOpen(async (store) => search(store, patterns, options)))
      lists.push(matches)
    return lists.flat()
  }

  /** Loads FASTA or FASTQ files, or sequences in memory: all of them or, if it fails, none. */
  index(sources: IndexSources, options: IndexOptions = {}): Promise<IndexResult> {
    return this.whenOpen((store) =>
      store.ingest(options, async (ingest, job) =>
        (await import('./build/load.js')).load(store, ingest, sources, { ...options, ...job }),
      ),
    )
  }

  /** The class that best matches a read and its mate, on either strand. */
  classify(read: string | Uint8Array, options?: ClassifyReadOptions): ReadClasses
  classify(read: string | Uint8Array, mate?: string | Uint8Array, options?: ClassifyReadOptions): ReadClasses
  classify(
    read: string | Uint8Array,
    mate?: string | Uint8Array | ClassifyReadOptions,
    options: ClassifyReadOptions = {},
  ): ReadClasses {
    if (typeof mate === 'object' && !ArrayBuffer.isView(mate)) return this.classify(read, undefined, mate ?? options)
    const snapshot = this.snapshotOf({ snapshot: options.snapshot })
    if (!this.#classifier?.serves(snapshot, options)) this.#classifier = new ReadClassifier(snapshot, options)
    return this.#classifier.classify(read, mate)
  }

  /** Classifies every read of some files on all threads, as the `classify` command does, and returns its report. */
  classifyFiles(sources: string | readonly SequenceSource[], options: ClassifyFilesOptions = {}): Promise<ReportRow[]> {
    return this.whenOpen((store) =>
      store.job(options, async (job) => {
        const { classifyFiles } = await import('./classify/classify-files.js')
        const listed = typeof sources === 'string' ? [sources] : sources
        return store.withFlushed((snapshot) => classifyFiles(store, snapshot, listed, { ...options, ...job }))
      }),
    )
  }

  /** Stores a tree above the classes, in place of any earlier one. `{}` removes it. */
  setTaxonomy(source: TaxonomySource, options: TaxonomyOptions = {}): Promise<void> {
    return this.whenOpen(async (store) =>
      (await import('./classify/taxonomy/set-taxonomy.js')).setTaxonomy(store, source, options),
    )
  }

  /** The root of the tree. Without a stored one, each class is a species under it. */
  taxonomy(options?: Pick<KmerReadOptions, 'snapshot'>): Taxon {
    return new Tree(this.snapshotOf(options)).root
  }

  override async removeClass(name: string): Promise<void> {
    await super.removeClass(name)
    const { store } = this
    if (this.status !== 'open' || settingsOf(store.latest.schema).taxonomy.length === 0) return
    await (await import('./classify/taxonomy/set-taxonomy.js')).pruneTaxonomy(store)
  }

  /** Fills this store, which must be empty, from whole stores or a complete set of shards. It takes on their settings. */
  merge(stores: readonly string[], options: JobOptions = {}): Promise<void> {
    return this.whenOpen(async (store) => {
      await store.ingest(options, async (ingest, job) => {
        const { mergeStores } = await import('./build/merge/merge.js')
        await mergeStores(store, ingest, stores, this.#asked, job)
      })
      this.adopt(store, this.#asked)
    })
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

  /** The text of the `search` command, in chunks. */
  async *searchLines(patterns: PatternSources, options: SearchLineOptions = {}): AsyncGenerator<Uint8Array> {
    const { searchLines } = await import('./regions/search.js')
    yield* await this.whenOpen(async (store) => searchLines(store, patterns, options))
  }

  /** The text of the `extract` command, in chunks. */
  async *extract(source: ExtractSource, options: ExtractOptions = {}): AsyncGenerator<Uint8Array> {
    const { extract } = await import('./regions/extract.js')
    yield* await this.whenOpen(async (store) => extract(store, source, options))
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
    const shard = shardInfo(this.store.latest.schema)
    const { k, counts, strands } = this.codec
    return { k, canonical: strands.canonical, counts, ...(shard && { shard }), ...totalsOf(spectrum), ...stats }
  }

  protected override newSchema(options: StoreOptions & KmerOptions): Schema {
    return newSchema(options)
  }

  protected override adopt(store: Store, options: StoreOptions & KmerOptions): void {
    this.codec = new KmerCodec(checkedSettings(store.folder, store.latest.schema, options))
    this.#windows = new WindowLookup(this.codec)
    this.#neighbors = new NeighborLookup(this.codec)
    this.#asked = options
  }

  protected override sourceOf(snapshot: Snapshot, options: IteratorOptions & CountOption): Pick<Reader, 'scan'> {
    const minCount = minCountOf(options)
    if (minCount === 0) return snapshot.reader
    const values = options.values ? 'whole' : 'abridged'
    return { scan: (scan) => new FrequentKmers(snapshot.reader.scan({ ...scan, values }), this.codec, minCount) }
  }

  protected override _sublevel(): never {
    throw new StoreError(
      'LEVEL_NOT_SUPPORTED',
      'every key of a KmerLevel is a k-mer, so it has classes and no sublevels',
    )
  }
}

function minCountOf(options: CountOption | undefined): number {
  return wholeNumber('minCount', options?.minCount ?? 0, 0)
}
