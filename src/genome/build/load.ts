// A load reads its sources once. In the row layout their k-mers are sorted into tables. In the sequence layout they are
// packed into pages, whose seeds are. A new shard goes through the input once more, to learn which keys are its own.
import type { Ingest, KeyRange, Schema, Store } from '../../engine/index.js'
import { badOption, oneOf, wholeNumber } from '../../errors.js'
import { warn } from '../../io/input.js'
import type { Job, JobOptions } from '../../runtime/job.js'
import { CATALOG } from '../index/catalog.js'
import { CatalogWriter } from '../index/catalog-writer.js'
import { type Settings, settingsOf, withSettings } from '../index/settings.js'
import { makesShard, type Shard, shardLabelOf } from '../index/shard-label.js'
import { BasesWriter, type WrittenPage } from '../packed/bases-writer.js'
import { BASES } from '../packed/page.js'
import type { SequenceBlock } from '../sequence/block.js'
import { readChunks, sizeOf } from '../sequence/chunks.js'
import { recordLimit } from '../sequence/read-sequences.js'
import { KmerCounter } from './count/count-kmers.js'
import { Ledger } from './ledger.js'
import { evenPieces, type Piece, type Pieces } from './pieces.js'
import { sortKmers } from './row-layout.js'
import { SeedIndexer } from './seed-indexer.js'
import { InputDigest } from './shards/digest.js'
import { Spool } from './shards/spool.js'
import { type ClassedPiece, Survey } from './shards/survey.js'
import { Passes } from './sort/passes.js'
import { type ClassOptions, type IndexSources, type NamedSource, nameSources, refuseEmptyLoad } from './sources.js'

export type { IndexSources }

const LAYOUTS = ['sequence', 'rows'] as const

/** Below this, a seed serves too few k-mers to save much. */
const MIN_PACKED_K = 21

export interface IndexOptions extends JobOptions, ClassOptions {
  /**
   * `sequence` keeps the bases, and rows only for their seeds; `rows` keeps a row for each k-mer. Default: `sequence`
   * if positions are kept, k is 21 or more, the store is no shard, and the first record is not of FASTQ.
   */
  layout?: (typeof LAYOUTS)[number]
  /** Mask FASTQ bases whose Phred quality is below this. */
  minQuality?: number
  /** In a store that keeps counts, keep only the k-mers that this load saw this often, in all its classes together. */
  minCount?: number
  /** Build only this key range, for `merge` to join with the others. A shard keeps its range when it is extended. */
  shard?: Shard
  /** Is told of input that was accepted but may not be what was meant. Default: `process.emitWarning`. */
  onWarning?: (message: string) => void
}

export interface IndexResult {
  classes: string[]
  sequences: number
  bases: number
  /** Every occurrence counts, even below `minCount`; in a shard, of its own k-mers. */
  kmers: number
}

export async function load(
  store: Store,
  ingest: Ingest,
  sources: IndexSources,
  options: IndexOptions & Job,
): Promise<IndexResult> {
  const named = nameSources(sources, options, (name) => ingest.findClass(name) !== undefined)
  checkLayout(ingest.schema, options)
  checkMinCount(ingest.schema, options)
  if (makesShard(store.folder, ingest.schema, options.shard)) await store.requireEmpty('a shard')
  return new Load(store, ingest, named, options).run()
}

function checkLayout(schema: Schema, { layout, shard }: IndexOptions): void {
  if (layout !== undefined) oneOf('layout', layout, LAYOUTS)
  if (layout !== 'sequence') return
  if (settingsOf(schema).counts) throw badOption('this store keeps counts, and the sequence layout keeps positions')
  if (shard ?? schema.shard) throw badOption('a shard is a range of k-mers, so it needs the row layout')
}

function checkMinCount(schema: Schema, { minCount }: IndexOptions): void {
  if (minCount === undefined) return
  wholeNumber('minCount', minCount, 0)
  if (!settingsOf(schema).counts)
    throw badOption('a least count needs a store that keeps counts: make it with --counts')
}

class Load {
  private readonly settings: Settings
  private readonly catalog: CatalogWriter | undefined
  private readonly ledger: Ledger
  private readonly passes: Passes
  private readonly shard: Shard | undefined
  private readonly digest: InputDigest | undefined
  /** Set for a store that keeps counts, at the first block. */
  private counter: KmerCounter | undefined

  constructor(
    private readonly store: Store,
    private readonly ingest: Ingest,
    private readonly sources: NamedSource[],
    private readonly options: IndexOptions & Job,
  ) {
    this.settings = settingsOf(ingest.schema)
    this.catalog = this.settings.counts
      ? undefined
      : new CatalogWriter(ingest.attach(CATALOG), this.settings.nextPosition)
    this.ledger = new Ledger(ingest, options, this.catalog)
    this.passes = new Passes(store, ingest, options)
    this.shard = shardLabelOf(ingest.schema) ?? options.shard
    this.digest = this.shard && new InputDigest(options.minCount)
  }

  async run(): Promise<IndexResult> {
    const { ingest, ledger, passes, shard, catalog, sources } = this
    for (const name of new Set(sources.map(({ className }) => className))) if (name !== undefined) ledger.claim(name)
    const pieces = this.read()
    try {
      // The first block decides the layout.
      const first = await pieces.next()
      const all = resumed(first, pieces)
      if (ledger.packer)
        await new SeedIndexer(this.store.pool, passes, this.settings, this.options).index(packed(all, ledger.packer))
      else if (shard && !ingest.schema.shard) await this.sortNewShard(all, shard)
      else await this.writeRows(all, ingest.schema.shard)
    } finally {
      await pieces.return(undefined)
    }
    for (const [className, name] of ledger.repeatedNames) {
      warn(this.options, `class ${className} has more than one sequence named ${name}; all are kept`)
    }
    const owners = Array.from(ledger.classes.values(), ({ id }) => id)
    if (catalog) ingest.finishAttachment(catalog.pages, catalog.finish(), owners)
    const { packer } = ledger
    if (packer) ingest.finishAttachment(packer.pages, packer.summary, owners)
    ingest.schema = this.newSchema()
    const { sequences, bases } = ledger
    return {
      classes: [...ledger.classes.keys()],
      sequences,
      bases,
      kmers: (packer ?? this.counter)?.kmers ?? passes.records,
    }
  }

  private async *read(): AsyncGenerator<ClassedPiece> {
    const { ledger, sources } = this
    const { k } = this.settings
    const { minQuality, signal, onProgress, onWarning } = this.options
    const spare: SequenceBlock[] = []
    const options = { blockBases: this.passes.plan.blockBases, shared: true, spare, minQuality, signal, onWarning }
    const classNumbers = new Map<string | undefined, number>()
    const maxRecordBytes = recordLimit(this.store.memory.total)
    const filled = new Set<NamedSource>()
    for (const [place, { source, className }] of sources.entries()) {
      const stage = sources.length > 1 ? `reading ${place + 1} of ${sources.length}` : 'reading'
      if (!classNumbers.has(className)) classNumbers.set(className, classNumbers.size)
      for await (const { block, chunk } of readChunks(source, k, { ...options, maxRecordBytes })) {
        if (filled.size === 0) this.chooseLayout(block)
        filled.add(sources[place])
        const { bases: position, sequences } = ledger
        const classStep = +(className === undefined)
        const firstClass = classStep ? sequences : classNumbers.get(className)!
        ledger.addBlock(block, className)
        this.digest?.add(block, className)
        onProgress?.({ stage, done: block.consumed, total: block.size })
        yield { chunk, position, firstClass, classStep, release: () => spare.push(block) }
      }
    }
    refuseEmptyLoad(sources, filled, ledger.replaced)
  }

  private chooseLayout(first: SequenceBlock): void {
    const { store, ingest, passes, ledger, options } = this
    const { layout, minCount = 1 } = options
    const { k, counts, nextPosition } = this.settings
    if (counts) {
      const { sources } = this
      const bytes = sources.length === 1 ? first.size : sources.reduce((sum, { source }) => sum + sizeOf(source), 0)
      this.counter = new KmerCounter(store.pool, ingest, passes, ledger, { ...options, minCount, first, bytes })
    } else if (layout ? layout === 'sequence' : k >= MIN_PACKED_K && !this.shard && !first.isFastq) {
      ledger.packer = new BasesWriter(ingest.attach(BASES), k, nextPosition)
    }
  }

  private writeRows(blocks: Pieces, range: KeyRange | undefined): Promise<void> {
    const pieces = evenPieces(blocks, this.settings.k, this.passes.plan.blockBases)
    if (this.counter) return this.counter.count(pieces, range)
    return sortKmers(this.store, this.passes, this.settings, this.ledger, pieces, range)
  }

  private async sortNewShard(pieces: AsyncIterable<ClassedPiece>, shard: Shard): Promise<void> {
    const { ledger, passes } = this
    const survey = new Survey(this.settings, shard)
    const spool = new Spool(this.ingest.space)
    try {
      await survey.take(pieces, spool, this.store.pool, passes.plan.width)
      const range = survey.range(ledger.bases, ledger.classes.size)
      this.ingest.schema = { ...this.ingest.schema, shard: range }
      await this.writeRows(spool.read(this.options), range)
    } finally {
      spool.close()
    }
  }

  private newSchema(): Schema {
    const { schema } = this.ingest
    const nextPosition = this.settings.nextPosition + this.ledger.bases
    const inputDigest = this.digest?.finish(shardLabelOf(schema)?.inputDigest)
    const shard = this.shard && { index: this.shard.index, count: this.shard.count, inputDigest }
    return withSettings(schema, {
      nextPosition,
      shard,
      packed: this.settings.packed || this.ledger.packer !== undefined,
    })
  }
}

async function* resumed<T>(first: IteratorResult<T>, rest: AsyncIterable<T>): AsyncGenerator<T> {
  if (first.done) return
  yield first.value
  yield* rest
}

/** The ledger gives each block to the packer as it is read. */
async function* packed(pieces: AsyncIterable<Piece>, packer: BasesWriter): AsyncGenerator<WrittenPage> {
  for await (const { release } of pieces) {
    release()
    yield* packer.written.splice(0)
  }
  packer.endExtent()
  yield* packer.written.splice(0)
}
