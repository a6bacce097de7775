import type { StopFlag } from '../../runtime/job.js'
import type { FileSpace } from '../fs/file-names.js'
import { ClassList } from '../rows/classes.js'
import type { Rows } from '../rows/rows.js'
import { Cache } from '../table/cache.js'
import { Run } from '../table/run.js'
import { writeTables } from '../table/run-writer.js'
import { Table } from '../table/table.js'
import type { Schema } from '../version/layer.js'
import { Version } from '../version/version.js'
import { rewrite } from './rewrite.js'

export interface ScratchOptions {
  space: FileSpace
  schema: Schema
  /** The classes of all the rows that will be written. */
  classIds: number[]
  /** How many runs may be merged at once. */
  fanIn: number
  maxTableRows: number
  stop: StopFlag
}

type Add = (rows: Rows) => void

/** Sorted pieces of more rows than fit in memory, on their way into tables. They are merged in tiers, a few at a time. */
export class ScratchRuns {
  private readonly cache = new Cache()
  /** Oldest first, so tiers never rise. */
  private readonly runs: { run: Run; tier: number }[] = []

  constructor(private readonly options: ScratchOptions) {}

  /** `produce` must give at least one row. */
  write(produce: (add: Add) => void): void {
    const { runs } = this
    const { fanIn } = this.options
    runs.push({ run: this.newRun(produce), tier: 0 })
    for (let tier = 0; runs.at(-fanIn)?.tier === tier; tier++) {
      const first = runs.length - fanIn
      const run = this.newRun((add) => this.merge(add, first))
      this.remove(first)
      runs.push({ run, tier: tier + 1 })
    }
  }

  merge(add: Add, first = 0): void {
    const { schema, classIds, stop } = this.options
    const classes = classIds.map((id) => ({ id, name: '', ingested: true }))
    const runs = this.runs.slice(first).map(({ run }) => run)
    const version = new Version({ schema, classes: new ClassList(classes), runs }, this.cache).hold()
    try {
      rewrite(version, { stop }, add)
    } finally {
      version.release()
    }
  }

  remove(first = 0): void {
    for (const { run } of this.runs.splice(first)) {
      for (const table of run.tables) Object.assign(table, { obsolete: true }).release()
    }
  }

  private newRun(produce: (add: Add) => void): Run {
    const { space, maxTableRows } = this.options
    const entries = writeTables(space, { expectedRows: 0, maxRows: maxTableRows / 2 }, produce)
    return new Run(entries.map((entry) => Table.open(space.folder, entry, this.cache).hold()))
  }
}
