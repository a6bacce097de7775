import { UNCLASSIFIED } from '../../../class-names.js'
import type { ClassEntry, ClassList } from '../../../engine/index.js'
import { asText } from '../../../io/spreadsheet.js'
import { idsOfKey } from '../class-set.js'
import type { Tree } from '../taxonomy/tree.js'
import { MAX_REPORTED_TIE, percentOf, readsIn, sum, type Tally } from './tally.js'

/** How many reads, or pairs, were given each label. */
export interface ReportRow {
  /** A class; the common ancestor of tied classes, or their names joined by commas; `other ties`; or `unclassified`. */
  class: string
  reads: number
  percent: number
}

const OTHER_TIES = 'other ties'
const MAX_TIE_ROWS = 10

type Count = [label: string, reads: number]

/** The commonest label first and `unclassified` last. Each of `chosen` has a row, though it got no read. */
export function reportRows(tally: Tally, chosen: ClassEntry[], classes: ClassList, tree: Tree): ReportRow[] {
  const alone = chosen.map(({ id, name }): Count => [name, tally.alone.get(id) ?? 0])
  const ties = tree.isStored
    ? Array.from(tally.ancestors, ([taxid, reads]): Count => [tree.withTaxid(taxid).name, reads])
    : commonestTies(tally, classes)
  const counts = [...alone, ...ties].sort(commonestFirst)
  const otherTies = sum(tally.ancestors.values()) - sum(ties.map(([, reads]) => reads))
  if (otherTies > 0) counts.push([OTHER_TIES, otherTies])
  counts.push([UNCLASSIFIED, tally.alone.get(0) ?? 0])
  const total = readsIn(tally)
  return counts.map(([label, reads]) => ({ class: label, reads, percent: percentOf(reads, total) }))
}

function commonestTies({ ties }: Tally, classes: ClassList): Count[] {
  const counts: Count[] = []
  for (const [key, reads] of ties) {
    const ids = idsOfKey(key)
    if (ids.length <= MAX_REPORTED_TIE) counts.push([ids.map((id) => classes.withId(id)!.name).join(), reads])
  }
  return counts.sort(commonestFirst).slice(0, MAX_TIE_ROWS)
}

function commonestFirst([a, aReads]: Count, [b, bReads]: Count): number {
  return bReads - aReads || (a < b ? -1 : +(a > b))
}

export function reportText(rows: ReportRow[]): string {
  const lines = rows.map((row) => `${asText(row.class)}\t${row.reads}\t${row.percent.toFixed(2)}\n`)
  return `class\treads\tpercent\n${lines.join('')}`
}
