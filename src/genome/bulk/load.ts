// A bulk load is a distribution sort in two passes. Workers scatter each block's k-mers to bins in scratch files while
// the next is read; then each sorts a range of bins into tables. One change of the manifest publishes them all.
import { paddedWidth } from '../../codec/positions.js'
import { Strands } from '../../codec/strands.js'
import { inOrder, mapConcurrently } from '../../engine/pool.js'
import type { Store } from '../../engine/store.js'
import { Run } from '../../engine/table/run.js'
import type { Table } from '../../engine/table/table.js'
import { type Job, type JobOptions, withStopFlag } from '../../engine/task.js'
import type { Draft } from '../../engine/write/draft.js'
import { withoutClasses } from '../../engine/write/writer.js'
import { aborted } from '../../errors.js'
import { type Chunk, readChunks } from '../chunks.js'
import type { SequenceBlock } from '../reader/block.js'
import { type Settings, settingsOf, withSettings } from '../settings.js'
import { CatalogWriter } from './catalog-writer.js'
import { gatherTask } from './gather.js'
import { Ledger } from './ledger.js'
import { type Budget, budgetFor, divideBins, SMALL_LOAD_RECORDS } from './plan.js'
import { BINS } from './records.js'
import { scatterTask } from './scatter.js'
import { type ClassOptions, type IndexSources, type NamedSource, nameSources } from './sources.js'
import { type SpilledBlock, SpillFiles } from './spill.js'

export type { IndexSources }

export interface IndexOptions extends JobOptions, ClassOptions {
  /** Mask FASTQ bases whose Phred quality is below this. */
  minQuality?: number
  /** Is told of input that was accepted but may not be what was meant. Default: `process.emitWarning`. */
  onWarning?: (message: string) => void
}

export interface IndexResult {
  classes: string[]
  sequences: number
  bases: number
  /** Every occurrence counts. */
  kmers: number
}

export async function load(store: Store, sources: IndexSources, options: IndexOptions & Job): Promise<IndexResult> {
  const { writer } = store
  const named = nameSources(sources, options)
  writer.health.check()
  let result: IndexResult | undefined
  try {
    result = await writer.publisher.withDraft((draft) => new Load(store, draft, options).run(named))
  } finally {
    writer.classes.endLoad(result !== undefined)
  }
  await writer.compactor.limitRuns()
  return result
}

class Load {
  private readonly store: Store
  private readonly draft: Draft
  private readonly options: IndexOptions & Job
  private readonly settings: Settings
  private readonly keyBytes: number
  private readonly budget: Budget
  private readonly files: SpillFiles
  private readonly catalog: CatalogWriter | undefined
  private readonly ledger: Ledger

  constructor(store: Store, draft: Draft, options: IndexOptions & Job) {
    this.store = store
    this.draft = draft
    this.options = options
    this.settings = settingsOf(store.view.schema)
    const { keyWords, keyBytes } = new Strands(this.settings.k, false)
    this.keyBytes = keyBytes
    this.budget = budgetFor(store.memory, store.pool.width, keyWords + 1)
    this.files = new SpillFiles(keyWords + 1)
    this.catalog = this.settings.counts ? undefined : new CatalogWriter(draft, this.settings.nextPosition)
    this.ledger = new Ledger(store.writer.classes, options, this.catalog)
  }

  async run(sources: NamedSource[]): Promise<IndexResult> {
    const { ledger, files } = this
    for (const name of new Set(sources.map(({ className }) => className))) if (name !== undefined) ledger.claim(name)
    try {
      files.create(this.draft.space)
      const blocks = await this.scatter(sources)
      await this.publish(await this.gather(blocks))
      const { onWarning = (message: string): void => process.emitWarning(message) } = this.options
      for (const [className, name] of ledger.repeatedNames) {
        onWarning(`class ${className} has more than one sequence named ${name}; all are kept`)
      }
      const kmers = blocks.reduce((sum, { binStarts }) => sum + binStarts[BINS], 0)
      return { classes: [...ledger.classes.keys()], sequences: ledger.sequences, bases: ledger.bases, kmers }
    } finally {
      files.freeBelow(BINS)
    }
  }

  private scatter(sources: NamedSource[]): Promise<SpilledBlock[]> {
    const { k, canonical } = this.settings
    const spare: SequenceBlock[] = []
    return mapConcurrently(this.read(sources, spare), this.budget.width + 1, async ({ block, chunk, position }) => {
      const input = { k, canonical, spill: this.files.spill, chunk, position }
      const spilled = await this.store.pool.run(scatterTask, input, this.ledger.bases < SMALL_LOAD_RECORDS)
      spare.push(block)
      return spilled
    })
  }

  private async *read(
    sources: NamedSource[],
    spare: SequenceBlock[],
  ): AsyncGenerator<{ block: SequenceBlock; chunk: Chunk; position: number }> {
    const { minQuality, signal, onProgress } = this.options
    const options = { blockBases: this.budget.blockBases, shared: true, spare, minQuality, signal }
    for (const [place, { source, className }] of sources.entries()) {
      const stage = sources.length > 1 ? `reading ${place + 1} of ${sources.length}` : 'reading'
      for await (const { block, chunk } of readChunks(source, this.settings.k, options)) {
        const position = this.ledger.bases
        this.ledger.addBlock(block, className)
        onProgress?.({ stage, done: block.consumed, total: block.size })
        yield { block, chunk, position }
      }
    }
  }

  private gather(blocks: SpilledBlock[]): Promise<Table[]> {
    const { draft, ledger, files, options } = this
    const { width, maxRecords } = this.budget
    const { counts, nextPosition } = this.settings
    const positionBytes = counts ? 0 : paddedWidth(nextPosition + ledger.bases)
    const format = { keyBytes: this.keyBytes, positionBytes, firstPosition: nextPosition, ...ledger.classRanges }
    const sizes = new Float64Array(BINS)
    for (const { binStarts } of blocks)
      for (let bin = 0; bin < BINS; bin++) sizes[bin] += binStarts[bin + 1] - binStarts[bin]
    const bounds = divideBins(sizes, width)

    return withStopFlag(options.signal, async (stop) => {
      const gatherShare = async (share: number): Promise<Table[]> => {
        const [firstBin, endBin] = bounds.slice(share)
        const within = blocks.map(({ binStarts, bases }) => ({
          binStarts: binStarts.slice(firstBin, endBin + 1),
          bases,
        }))
        const bins = { firstBin, binSizes: sizes.slice(firstBin, endBin), blocks: within }
        const input = { space: draft.space, spill: files.spill, format, ...bins, maxRecords, stop }
        return draft.adopt(await this.store.pool.run(gatherTask, input, ledger.bases < SMALL_LOAD_RECORDS))
      }
      const shares: Table[][] = []
      options.onProgress?.({ stage: 'sorting', done: 0, total: bounds.length - 1 })
      for await (const tables of inOrder(bounds.slice(1).keys(), width, gatherShare, 2 * width)) {
        files.freeBelow(bounds[shares.push(tables)])
        options.onProgress?.({ stage: 'sorting', done: shares.length, total: bounds.length - 1 })
      }
      return shares.flat()
    })
  }

  private async publish(tables: Table[]): Promise<void> {
    const { ledger, draft } = this
    const classes = [...ledger.classes.values()]
    const catalog = this.catalog ? [this.catalog.finish(classes.map(({ id }) => id))] : []
    const nextPosition = this.settings.nextPosition + ledger.bases
    const run = Run.of(tables)
    await draft.sync()
    if (this.options.signal.aborted) throw aborted()
    await this.store.writer.amend((now) => {
      const kept = withoutClasses(now, ledger.replaced)
      return {
        schema: withSettings(now.schema, { nextPosition }),
        classes: kept.classes.plus(classes),
        attachments: [...kept.attachments, ...catalog],
        runs: [...now.runs, ...run],
      }
    })
  }
}
