// Tiered merging follows what is written. This follows what is deleted, which takes little writing and may free much.
import { overlaps, spanning } from '../rows/key-range.js'
import { bytesOf, extentOf, type Run } from '../table/run.js'
import { type Merge, mergeOf } from './plan.js'

/** Less is not worth a merge's syncs. */
const MIN_WASTE_BYTES = 1 << 19

/** A table's deletes, and the keys between which they lie. */
interface Deletes {
  count: number
  first: Uint8Array
  last: Uint8Array
}

/**
 * A merge of which at least `share` would be dropped, if there is one. `runs` are all those of a keyspace. Unless
 * `byRange`, it is of whole runs.
 */
export function wastefulMerge(runs: readonly Run[], share: number, byRange: boolean): Merge | undefined {
  const isWorthIt = (dead: number, bytes: number): boolean => dead >= share && dead * bytes >= MIN_WASTE_BYTES
  const deletes = runs.flatMap(deletesOf)
  for (const { first, last } of deletes) {
    const merge = mergeOf(runs, byRange ? spanning(first, last) : {})
    const { rows, bytes } = extentOf(runs, merge.range)
    const within = deletes.filter((others) => overlaps(merge.range, others.first, others.last))
    // A delete takes its own row with it, and most likely one other.
    if (isWorthIt(Math.min(1, (2 * within.reduce((sum, { count }) => sum + count, 0)) / rows), bytes)) return merge
  }
  for (const run of runs) {
    for (const table of run.partlyCleared) {
      const bytes = bytesOf([table])
      if (isWorthIt(1 - extentOf([run], table.span).bytes / bytes, bytes)) return { runs: [run], range: table.span }
    }
  }
  return undefined
}

/** Whether so many deletes, which are in no table yet, could free half of what is. */
export function freesMuch(runs: readonly Run[], deletes: number): boolean {
  let rows = 0
  let bytes = 0
  for (const run of runs) {
    rows += run.rows
    bytes += run.bytes
  }
  return 2 * deletes >= rows && bytes >= 2 * MIN_WASTE_BYTES
}

function deletesOf({ tables, cleared }: Run): Deletes[] {
  return tables.flatMap(({ footer, entry }) => {
    const [first, last] = [footer.firstDelete ?? entry.firstKey, footer.lastDelete ?? entry.lastKey]
    return footer.deletes === 0 || cleared?.covers(spanning(first, last)) ? [] : { count: footer.deletes, first, last }
  })
}
