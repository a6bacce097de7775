import { paddedWidth } from '../../codec/positions.js'
import { Strands } from '../../codec/strands.js'
import type { KeyRange } from '../../engine/key-range.js'
import { inOrder, mapConcurrently } from '../../engine/pool.js'
import type { Store } from '../../engine/store.js'
import { Run } from '../../engine/table/run.js'
import type { Table } from '../../engine/table/table.js'
import { type Job, withStopFlag } from '../../engine/task.js'
import type { Draft } from '../../engine/write/draft.js'
import { type Settings, settingsOf } from '../settings.js'
import { type WordRange, wordRangeOf } from '../shards/range.js'
import { gatherTask } from './gather.js'
import type { Ledger } from './ledger.js'
import { type Budget, budgetFor, divideBins, SMALL_LOAD_RECORDS } from './plan.js'
import { BINS } from './records.js'
import { scatterTask } from './scatter.js'
import { type Piece, type SpilledBlock, SpillFiles } from './spill.js'

/** Drives the two passes of a load on the store's threads. */
export class Passes {
  readonly budget: Budget
  /** How many k-mers have been sorted. */
  records = 0
  private readonly store: Store
  private readonly draft: Draft
  private readonly ledger: Ledger
  private readonly job: Job
  private readonly settings: Settings
  private readonly keyBytes: number
  private readonly stride: number

  /** `ledger` has seen each piece before it comes here. */
  constructor(store: Store, draft: Draft, ledger: Ledger, job: Job) {
    this.store = store
    this.draft = draft
    this.ledger = ledger
    this.job = job
    this.settings = settingsOf(store.view.schema)
    const { keyWords, keyBytes } = new Strands(this.settings.k, false)
    this.keyBytes = keyBytes
    this.stride = keyWords + 1
    this.budget = budgetFor(store.memory, store.pool.width, this.stride)
  }

  /** Sorts the k-mers that lie in `range`: into one run or, so that memory stays bounded, one for every `maxBlocks`. */
  async sort(pieces: AsyncGenerator<Piece> | Generator<Piece>, range: KeyRange | undefined): Promise<Run[]> {
    const { maxBlocks } = this.budget
    const runs: Run[] = []
    try {
      for (let more = true; more;) {
        const files = new SpillFiles(this.stride)
        try {
          files.create(this.draft.space)
          const blocks = await this.scatter(files, take(pieces, maxBlocks), range && wordRangeOf(range))
          runs.push(...Run.of(await this.gather(files, blocks)))
          more = blocks.length === maxBlocks
        } finally {
          files.freeBelow(BINS)
        }
      }
      return runs
    } finally {
      await pieces.return(undefined)
    }
  }

  private scatter({ spill }: SpillFiles, pieces: AsyncIterable<Piece>, range?: WordRange): Promise<SpilledBlock[]> {
    const { k, canonical } = this.settings
    return mapConcurrently(pieces, this.budget.width + 1, async ({ chunk, position, release }) => {
      const input = { k, canonical, spill, chunk, position, range }
      const spilled = await this.store.pool.run(scatterTask, input, this.ledger.bases < SMALL_LOAD_RECORDS)
      release()
      return spilled
    })
  }

  private gather(files: SpillFiles, blocks: SpilledBlock[]): Promise<Table[]> {
    const { draft, ledger, job } = this
    const { width, maxRecords, maxTableRows } = this.budget
    const { counts, nextPosition } = this.settings
    const positionBytes = counts ? 0 : paddedWidth(nextPosition + ledger.bases)
    const format = { keyBytes: this.keyBytes, positionBytes, firstPosition: nextPosition, ...ledger.classRanges }
    const sizes = new Float64Array(BINS)
    for (const { binStarts } of blocks)
      for (let bin = 0; bin < BINS; bin++) sizes[bin] += binStarts[bin + 1] - binStarts[bin]
    this.records += sizes.reduce((sum, size) => sum + size, 0)
    const bounds = divideBins(sizes, this.budget)

    return withStopFlag(job.signal, async (stop) => {
      const gatherShare = async (share: number): Promise<Table[]> => {
        const [firstBin, endBin] = bounds.slice(share)
        const within = blocks.map(({ binStarts, bases }) => ({
          binStarts: binStarts.slice(firstBin, endBin + 1),
          bases,
        }))
        const bins = { firstBin, binSizes: sizes.slice(firstBin, endBin), blocks: within }
        const input = {
          space: draft.space,
          spill: files.spill,
          settings: this.settings,
          format,
          ...bins,
          maxRecords,
          maxTableRows,
          stop,
        }
        return draft.adopt(await this.store.pool.run(gatherTask, input, ledger.bases < SMALL_LOAD_RECORDS))
      }
      const shares: Table[][] = []
      job.onProgress?.({ stage: 'sorting', done: 0, total: bounds.length - 1 })
      for await (const tables of inOrder(bounds.slice(1).keys(), width, gatherShare, 2 * width)) {
        files.freeBelow(bounds[shares.push(tables)])
        job.onProgress?.({ stage: 'sorting', done: shares.length, total: bounds.length - 1 })
      }
      return shares.flat()
    })
  }
}

/** The next `count` items. The rest can still be taken afterwards. */
async function* take<T>(items: AsyncIterator<T> | Iterator<T>, count: number): AsyncGenerator<T> {
  for (let next; count-- > 0 && !(next = await items.next()).done;) yield next.value
}
