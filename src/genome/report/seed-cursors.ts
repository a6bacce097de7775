// A scan of several runs, or of one with a removed class, copies every row. Most seeds are only glanced at, so the
// largest run is read by itself and whole, beside a scan of the others.
import { countVarints } from '../../codec/varint.js'
import {
  borrowSnapshot,
  type KeyRange,
  type Rows,
  type RowStream,
  type Snapshot,
  type SnapshotHandle,
} from '../../engine/index.js'
import { SEED_KEYSPACE } from '../packed/seed-rows.js'

/** The seed rows of the largest run and of the others, with those of removed classes. */
export async function splitSeedRuns(snapshot: Snapshot, handle: SnapshotHandle): Promise<Snapshot[]> {
  const ids = new Set(snapshot.keyspace(SEED_KEYSPACE).tables.flatMap(({ classIds }) => classIds))
  const classes = Array.from(ids, (id) => ({ id, name: '', ingested: true }))
  const rowsOf = (run: SnapshotHandle['runs'][number]): number =>
    run.tables.reduce((sum, { entry }) => sum + entry.rows, 0)
  const all = handle.runs
    .filter(({ tables }) => tables[0].entry.keyspace === SEED_KEYSPACE)
    .sort((a, b) => rowsOf(b) - rowsOf(a))
  const borrowed = await Promise.all(
    [all.slice(0, 1), all.slice(1)].map((runs) => borrowSnapshot({ ...handle, classes, runs })),
  )
  return borrowed.map((part) => part.keyspace(SEED_KEYSPACE))
}

/** Steps from seed to seed. The places of the one in hand are from `start` up to `end` of the values of `rows`. */
export class SeedCursor {
  rows: Rows
  start = 0
  end = 0
  isDone = false
  private readonly scan: RowStream
  private row = 0
  private nextRow = 0

  constructor(seedRows: Snapshot, range: KeyRange) {
    this.scan = seedRows.scan({ range })
    this.rows = this.scan.rows
    this.advance()
  }

  get hasOnePlace(): boolean {
    return countVarints(this.rows.values.data.view, this.start, this.end) === 1
  }

  advance(): void {
    const { scan } = this
    if (this.nextRow >= scan.to) {
      this.isDone = !scan.next()
      if (this.isDone) return scan.close()
      this.rows = scan.rows
      this.nextRow = scan.from
    }
    const { rows } = this
    this.row = this.nextRow
    this.nextRow = rows.keyEnd(this.row, scan.to)
    this.start = rows.values.starts[this.row]
    this.end = rows.values.starts[this.nextRow]
  }

  /** One that is done comes last. */
  compare(other: SeedCursor): number {
    if (this.isDone || other.isDone) return +this.isDone - +other.isDone
    return this.rows.keys.compare(this.row, other.rows.keys, other.row)
  }
}
