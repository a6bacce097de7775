import { UNCLASSIFIED } from '../../class-names.js'

/** How many reads, or pairs, were given each label. */
export interface ReportRow {
  /** A class; tied classes joined by commas; or `unclassified`. */
  class: string
  reads: number
  percent: number
}

/** The commonest label first and `unclassified` last. Each of `classes` has a row, though it got no read. */
export function reportRows(classes: string[], tally: Map<string, number>): ReportRow[] {
  const total = [...tally.values()].reduce((sum, reads) => sum + reads, 0)
  const row = (label: string): ReportRow => {
    const reads = tally.get(label) ?? 0
    return { class: label, reads, percent: total === 0 ? 0 : (100 * reads) / total }
  }
  const labels = new Set([...classes, ...tally.keys()])
  labels.delete(UNCLASSIFIED)
  return [
    ...[...labels]
      .sort()
      .map(row)
      .sort((a, b) => b.reads - a.reads),
    row(UNCLASSIFIED),
  ]
}

export function reportText(rows: ReportRow[]): string {
  const lines = rows.map((row) => `${asText(row.class)}\t${row.reads}\t${row.percent.toFixed(2)}\n`)
  return `class\treads\tpercent\n${lines.join('')}`
}

/** Class names come from files. An apostrophe keeps a spreadsheet from taking one for a formula or a quotation. */
function asText(cell: string): string {
  return /^\s*[=+\-@"]/.test(cell) ? `'${cell}` : cell
}
