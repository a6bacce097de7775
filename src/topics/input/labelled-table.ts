import type { Document } from '../document.js'
import { type ColumnOptions, hasHeadingWord, isHeading, isShort, NAME_THE_COLUMNS } from './columns.js'
import { idOf, labelOf, type RecordFormat } from './format.js'
import { badLine, type Lines } from './lines.js'
import type { Row } from './rows.js'
import { TextTable } from './table.js'
import { distinctIn } from './table-layout.js'

/** With this many rows, nearly all labelled differently, the labels are something else: row numbers, or the texts. */
const ENOUGH_ROWS = 20

/** The documents of TSV or CSV. It refuses a table whose rows belie what was guessed of its layout. */
export class LabelledTable implements RecordFormat<Document> {
  private readonly table: TextTable
  private firstRow: Row | undefined
  private readonly labels = new Map<string, number>()
  private count = 0

  constructor(
    file: string,
    private readonly options: ColumnOptions,
  ) {
    this.table = new TextTable(file, { ...options, labelled: true })
  }

  read(batch: Lines): Document[] {
    return this.documents(this.table.read(batch))
  }

  finish(): Document[] {
    const documents = this.documents(this.table.finish())
    const { firstRow, labels, count } = this
    if (!firstRow) return documents
    const { label, texts, header, labelIsGuess } = this.table.layout!
    const looksSwapped = count > 1 && !isShort(firstRow.cells[label]) && isShort(firstRow.cells[texts[0]])
    if (labelIsGuess && (count >= ENOUGH_ROWS || looksSwapped) && labels.size > 0.9 * count) this.refuseLabels(firstRow)
    if (!header && this.options.header === undefined) this.checkIsNoHeader(firstRow)
    return documents
  }

  private documents(rows: Row[]): Document[] {
    if (!this.firstRow && rows.length > 0) {
      this.firstRow = rows[0]
      if (this.textsLookLikeLabels(rows)) this.refuseLabels(rows[0])
    }
    return rows.map((row) => {
      const text = this.table.textOf(row)
      const topic = labelOf(row.cells[this.table.layout!.label], this.table.file, row.line)
      this.count++
      this.labels.set(topic, (this.labels.get(topic) ?? 0) + 1)
      const { id } = this.table.layout!
      return id < 0 ? { topic, text } : { id: idOf(row.cells[id] ?? '', this.table.file, row.line), topic, text }
    })
  }

  /** Short values that repeat, beside supposed labels that never do. A header may be among them. */
  private textsLookLikeLabels(rows: Row[]): boolean {
    const { label, texts, labelIsGuess } = this.table.layout!
    if (!labelIsGuess || distinctIn(rows, label) < rows.length) return false
    const distinct = distinctIn(rows, texts[0])
    return distinct > 1 && 3 * distinct <= 2 * rows.length && rows.every(({ cells }) => isShort(cells[texts[0]] ?? ''))
  }

  private refuseLabels({ line }: Row): never {
    throw badLine(this.table.file, line, `nearly every row has a label of its own; ${NAME_THE_COLUMNS}`)
  }

  /** The first row was taken for a document. A label that no other row has may be a column's name instead. */
  private checkIsNoHeader({ line, cells }: Row): void {
    const [[label, times], ...others] = this.labels
    if (times > 1 || others.length === 0 || !cells.every(isHeading)) return
    const othersRepeat = 4 * others.filter(([, times]) => times === 1).length < this.count - 1
    const standsOut =
      this.count >= ENOUGH_ROWS ||
      cells.every(isShort) ||
      cells.some((cell) => hasHeadingWord(cell) || cell.endsWith('?')) ||
      others.every(([other]) => shapeOf(other) !== shapeOf(label))
    if ((othersRepeat && standsOut) || (hasHeadingWord(label) && !others.some(([other]) => hasHeadingWord(other)))) {
      throw badLine(
        this.table.file,
        line,
        `"${label}" could be a label or a column's name; say --header or --no-header`,
      )
    }
  }
}

function shapeOf(label: string): string {
  return [/^\p{Lu}/u, /\p{Ll}/u, /\d/, /\s/].map((feature) => feature.test(label)).join()
}
