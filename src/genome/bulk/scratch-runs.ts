import { ClassList } from '../../engine/classes.js'
import type { FileSpace } from '../../engine/layout.js'
import { APPEND, type Rows } from '../../engine/rows.js'
import { Cache } from '../../engine/table/cache.js'
import { Run } from '../../engine/table/run.js'
import { writeRun } from '../../engine/table/run-writer.js'
import { Table } from '../../engine/table/table.js'
import { type StopFlag, throwIfStopped } from '../../engine/task.js'
import { PLAIN_SCHEMA, View } from '../../engine/view.js'
import { rewrite } from '../../engine/write/rewrite.js'
import type { RowFormat } from './row-builder.js'

/** A run that is being merged takes as much memory as this many records that are being sorted. */
const RECORDS_PER_RUN = 1 << 17
const MIN_FAN_IN = 4

export interface ScratchOptions {
  space: FileSpace
  format: RowFormat
  maxRecords: number
  maxTableRows: number
  stop: StopFlag
}

type Add = (rows: Rows) => void

/** The sorted pieces of a bin that is too large for memory. They are merged in tiers, a few at a time. */
export class ScratchRuns {
  private readonly options: ScratchOptions
  private readonly fanIn: number
  private readonly cache = new Cache(0)
  /** Oldest first, so tiers never rise. */
  private readonly runs: { run: Run; tier: number }[] = []

  constructor(options: ScratchOptions) {
    this.options = options
    this.fanIn = Math.max(MIN_FAN_IN, Math.floor(options.maxRecords / RECORDS_PER_RUN))
  }

  /** `produce` must give at least one row. */
  write(produce: (add: Add) => void): void {
    const { runs, fanIn } = this
    runs.push({ run: this.newRun(produce), tier: 0 })
    for (let tier = 0; runs.at(-fanIn)?.tier === tier; tier++) {
      const first = runs.length - fanIn
      const run = this.newRun((add) => this.merge(add, first))
      this.remove(first)
      runs.push({ run, tier: tier + 1 })
    }
  }

  merge(add: Add, first = 0): void {
    const { format, stop } = this.options
    const runs = this.runs.slice(first).map(({ run }) => run)
    const classes = new ClassList(Array.from(format.classTags, (tag) => ({ id: tag - APPEND, name: '', bulk: true })))
    const schema = { ...PLAIN_SCHEMA, summed: format.positionBytes === 0 }
    const view = new View(
      { schema, classes, runs, memtables: [], attachments: [], flushedSequence: 0 },
      this.cache,
    ).hold()
    try {
      rewrite(view, {}, false, (rows) => {
        throwIfStopped(stop)
        add(rows)
      })
    } finally {
      view.release()
    }
  }

  remove(first = 0): void {
    for (const { run } of this.runs.splice(first)) {
      for (const table of run.tables) Object.assign(table, { obsolete: true }).release()
    }
  }

  private newRun(produce: (add: Add) => void): Run {
    const { space, maxTableRows } = this.options
    const entries = writeRun(space, { expectedRows: 0, maxRows: maxTableRows / 2 }, produce)
    return new Run(entries.map((entry) => Table.open(space.folder, entry, this.cache).hold()))
  }
}
