// A bulk load is a distribution sort in two passes. Workers scatter each block's k-mers to bins in scratch files while
// the next is read; then each sorts a range of bins into tables. One change of the manifest publishes them all.
// A new shard goes through the input once more beforehand, to learn which keys are its own.
import { warn } from '../../codec/input.js'
import type { KeyRange } from '../../engine/key-range.js'
import type { Store } from '../../engine/store.js'
import type { Run } from '../../engine/table/run.js'
import type { Job, JobOptions } from '../../engine/task.js'
import type { Schema } from '../../engine/view.js'
import type { Draft } from '../../engine/write/draft.js'
import { withoutClasses } from '../../engine/write/writer.js'
import { aborted } from '../../errors.js'
import { CATALOG } from '../catalog.js'
import { readChunks } from '../chunks.js'
import type { SequenceBlock } from '../reader/block.js'
import { recordLimit } from '../reader/read-sequences.js'
import { type Settings, settingsOf, withSettings } from '../settings.js'
import { InputDigest } from '../shards/digest.js'
import { fillBlank, labelOf, makesShard, type Shard } from '../shards/label.js'
import { Spool } from '../shards/spool.js'
import { type ClassedPiece, Survey } from '../shards/survey.js'
import { CatalogWriter } from './catalog-writer.js'
import { Ledger } from './ledger.js'
import { Passes } from './passes.js'
import { type ClassOptions, type IndexSources, type NamedSource, nameSources, refuseEmptyLoad } from './sources.js'

export type { IndexSources }

export interface IndexOptions extends JobOptions, ClassOptions {
  /** Mask FASTQ bases whose Phred quality is below this. */
  minQuality?: number
  /** Build only this key range, for `merge` to join with the others. A shard keeps its range when it is extended. */
  shard?: Shard
  /** Is told of input that was accepted but may not be what was meant. Default: `process.emitWarning`. */
  onWarning?: (message: string) => void
}

export interface IndexResult {
  classes: string[]
  sequences: number
  bases: number
  /** Every occurrence counts; in a shard, of its own k-mers. */
  kmers: number
}

export async function load(store: Store, sources: IndexSources, options: IndexOptions & Job): Promise<IndexResult> {
  const { writer } = store
  const named = nameSources(sources, options, (name) => writer.classes.find(name) !== undefined)
  const run = (): Promise<IndexResult> =>
    writer.publisher.withDraft((draft) => new Load(store, draft, options).run(named))
  writer.health.check()
  let result: IndexResult | undefined
  try {
    result = await (makesShard(store.folder, store.view.schema, options.shard)
      ? fillBlank(store, 'a shard', run)
      : run())
  } finally {
    writer.classes.endLoad(result !== undefined)
  }
  await writer.compactor.limitRuns()
  await writer.compactor.limitAttachments()
  return result
}

class Load {
  private readonly store: Store
  private readonly draft: Draft
  private readonly options: IndexOptions & Job
  private readonly settings: Settings
  private readonly catalog: CatalogWriter | undefined
  private readonly ledger: Ledger
  private readonly passes: Passes
  private readonly shard: Shard | undefined
  private readonly digest: InputDigest | undefined
  /** In a shard, once it is known. */
  private range: KeyRange | undefined

  constructor(store: Store, draft: Draft, options: IndexOptions & Job) {
    const { schema } = store.view
    this.store = store
    this.draft = draft
    this.options = options
    this.settings = settingsOf(schema)
    this.catalog = this.settings.counts
      ? undefined
      : new CatalogWriter(draft.attach(CATALOG), this.settings.nextPosition)
    this.ledger = new Ledger(store.writer.classes, options, this.catalog)
    this.passes = new Passes(store, draft, this.ledger, options)
    this.shard = labelOf(schema) ?? options.shard
    this.digest = this.shard && new InputDigest()
    this.range = schema.shard
  }

  async run(sources: NamedSource[]): Promise<IndexResult> {
    const { ledger, passes, shard, range } = this
    for (const name of new Set(sources.map(({ className }) => className))) if (name !== undefined) ledger.claim(name)
    const pieces = this.read(sources)
    const runs = await (shard && !range ? this.sortNewShard(pieces, shard) : passes.sort(pieces, range))
    for (const [className, name] of ledger.repeatedNames) {
      warn(this.options, `class ${className} has more than one sequence named ${name}; all are kept`)
    }
    // No callback may run after this, since one that throws fails the call.
    await this.publish(runs)
    const { sequences, bases } = ledger
    return { classes: [...ledger.classes.keys()], sequences, bases, kmers: passes.records }
  }

  private async *read(sources: NamedSource[]): AsyncGenerator<ClassedPiece> {
    const { ledger } = this
    const { minQuality, signal, onProgress, onWarning } = this.options
    const spare: SequenceBlock[] = []
    const options = { blockBases: this.passes.budget.blockBases, shared: true, spare, minQuality, signal, onWarning }
    const classNumbers = new Map<string | undefined, number>()
    const maxRecordBytes = recordLimit(this.store.memory)
    const filled = new Set<NamedSource>()
    for (const [place, { source, className }] of sources.entries()) {
      const stage = sources.length > 1 ? `reading ${place + 1} of ${sources.length}` : 'reading'
      if (!classNumbers.has(className)) classNumbers.set(className, classNumbers.size)
      for await (const { block, chunk } of readChunks(source, this.settings.k, { ...options, maxRecordBytes })) {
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

  private async sortNewShard(pieces: AsyncIterable<ClassedPiece>, shard: Shard): Promise<Run[]> {
    const { ledger, passes } = this
    const survey = new Survey(this.settings, shard)
    const spool = new Spool(this.draft.space)
    try {
      await survey.take(pieces, spool, this.store.pool, passes.budget.width)
      this.range = survey.range(ledger.bases, ledger.classes.size)
      return await passes.sort(spool.read(this.options), this.range)
    } finally {
      spool.close()
    }
  }

  private async publish(runs: Run[]): Promise<void> {
    const { ledger, draft } = this
    const classes = [...ledger.classes.values()]
    const owners = classes.map(({ id }) => id)
    const catalog = this.catalog ? [draft.finishAttachment(this.catalog.pages, this.catalog.finish(), owners)] : []
    const schema = this.newSchema()
    await draft.sync()
    if (this.options.signal.aborted) throw aborted()
    await this.store.writer.amend((now) => {
      const kept = withoutClasses(now, ledger.replaced)
      return {
        schema,
        classes: kept.classes.plus(classes),
        attachments: [...kept.attachments, ...catalog],
        runs: [...now.runs, ...runs],
      }
    })
  }

  private newSchema(): Schema {
    const { schema } = this.store.view
    const nextPosition = this.settings.nextPosition + this.ledger.bases
    const inputDigest = this.digest?.finish(labelOf(schema)?.inputDigest)
    const shard = this.shard && { index: this.shard.index, count: this.shard.count, inputDigest }
    return { ...withSettings(schema, { nextPosition, shard }), shard: this.range }
  }
}
