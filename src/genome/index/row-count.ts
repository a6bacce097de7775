import type { Snapshot } from '../../engine/index.js'

/** The rows in the tables of a snapshot's keyspace, with those of removed classes. */
export function rowsIn({ tables }: Snapshot): number {
  return tables.flatMap(({ classRows }) => classRows).reduce((sum, rows) => sum + rows, 0)
}
