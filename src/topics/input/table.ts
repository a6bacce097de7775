import Papa from 'papaparse'
import type { Document } from '../document.js'
import { areComplete, type ColumnOptions, type Columns, findColumns, NAME_THE_COLUMNS, namesOnly } from './columns.js'
import { type Format, labelOf } from './format.js'
import { badLine, type Lines } from './lines.js'
import { type Row, rowReader, type RowReader } from './rows.js'

const DELIMITERS = ['\t', ';', ',', '|']

/** A header is looked for in this many rows; what stands above it is a title. */
const HEADER_ROWS = 10

/** With this many rows, nearly all labelled differently, the labels are something else: row numbers, or the texts. */
const ENOUGH_ROWS = 20

/** TSV and CSV. */
export class Table implements Format {
  private readonly file: string
  private readonly options: ColumnOptions
  private readonly delimiter: string
  private readonly rows: RowReader
  private header: string[] | undefined
  private columns: Columns | undefined
  private firstRow: Row | undefined
  private readonly labels = new Map<string, number>()
  private count = 0

  constructor(file: string, head: string[], options: ColumnOptions) {
    this.file = file
    this.options = options
    this.delimiter = findDelimiter(head.slice(0, 200), options)
    this.rows = rowReader(file, this.delimiter)
  }

  read(batch: Lines): Document[] {
    return this.documents(this.rows.read(batch))
  }

  finish(): Document[] {
    const documents = this.documents(this.rows.finish())
    if (this.firstRow && !this.header) this.checkGuesses(this.firstRow)
    return documents
  }

  private documents(rows: Row[]): Document[] {
    if (rows.length === 0) return []
    if (!this.columns) rows = rows.slice(this.findLayout(rows))
    const { header } = this
    const isHeader = ({ cells }: Row): boolean => header?.every((name, at) => name === cells[at]) ?? false
    return rows.filter((row) => !isHeader(row)).map((row) => this.document(row))
  }

  /** Sets the header and columns, and returns how many rows come before the documents. */
  private findLayout(rows: Row[]): number {
    const { options } = this
    const top = rows.slice(0, HEADER_ROWS)
    const firstWide = Math.max(
      0,
      top.findIndex(({ cells }) => cells.filter((cell) => cell.trim()).length > 1),
    )
    let at = top.findIndex(({ cells }) => areComplete(findColumns(cells, namesOnly(options))))
    const named = typeof options.labelColumn === 'string' || typeof options.textColumn === 'string'
    if (at < 0 && (options.header || named || isPartlyKnownHeader(top.slice(firstWide)))) at = firstWide
    if (options.header === false) at = -1
    const names = at < 0 ? [] : top[at].cells
    const { label, texts } = findColumns(names, options)
    const unnamed = (label < 0 && options.labelColumn) || (texts.length === 0 && options.textColumn)
    if (unnamed) throw badLine(this.file, top[Math.max(0, at)].line, `there is no column called "${unnamed}"`)
    if (!areComplete({ label, texts }) && names.filter((name) => name.trim()).length > 2) {
      throw badLine(this.file, top[at].line, `the header does not say which column is which; ${NAME_THE_COLUMNS}`)
    }
    const spare = (taken: number): number => names.findIndex((name, index) => index !== taken && name.trim() !== '')
    const labelAt = label >= 0 ? label : at >= 0 ? spare(texts[0]) : +(texts[0] === 0)
    const textAt = at >= 0 ? spare(labelAt) : +(labelAt === 0)
    this.columns = { label: labelAt, texts: texts.length > 0 ? texts : [textAt] }
    if (at >= 0) this.header = names
    // Excel reads a first line of `sep=,` as the name of the delimiter.
    return Math.max(at + 1, +(top[0].cells[0] === 'sep='))
  }

  private document(row: Row): Document {
    const { line, cells } = row
    const { label, texts } = this.columns!
    const lastText = texts.at(-1)!
    if (cells.length <= Math.max(label, texts[0])) {
      const separator = this.delimiter === '\t' ? 'a tab' : `"${this.delimiter}"`
      throw badLine(this.file, line, `expected a label and a text with ${separator} between them`)
    }
    // A text in the last column can hold the delimiter unquoted. Anywhere else that shifts the columns after it.
    const width = this.header?.length ?? Math.max(label, lastText) + 1
    const extra = this.header || this.options.textColumn === undefined ? cells.slice(width) : []
    if (label > lastText && extra.some((cell) => cell.trim())) {
      throw badLine(this.file, line, `there are ${cells.length} cells, not ${width}; put the text in quotation marks`)
    }
    const topic = labelOf(cells[label], this.file, line)
    this.firstRow ??= row
    this.count++
    this.labels.set(topic, (this.labels.get(topic) ?? 0) + 1)
    return { topic, text: [...texts.map((at) => cells[at] ?? ''), ...extra].join(' ') }
  }

  /** With no header, the first column was taken for labels and the first row for a document. */
  private checkGuesses({ line, cells }: Row): void {
    const { labels, count, options } = this
    const looksSwapped = count > 1 && !isShort(cells[0]) && isShort(cells[1])
    if (options.labelColumn === undefined && (count >= ENOUGH_ROWS || looksSwapped) && labels.size > 0.9 * count) {
      throw badLine(this.file, line, `nearly every row has a label of its own; ${NAME_THE_COLUMNS}`)
    }
    const [[label, times], ...others] = labels
    const standsOut = times === 1 && others.length > 0 && others.every(([, times]) => times > 1)
    if (options.header === undefined && standsOut && cells.every(isShort)) {
      throw badLine(this.file, line, `"${label}" could be a label or a column's name; say --header or --no-header`)
    }
  }
}

/** A row of short names, one of them usual, whose first does not come again as a label. */
function isPartlyKnownHeader([{ cells }, ...below]: Row[]): boolean {
  const { label, texts } = findColumns(cells, {})
  const repeats = below.some((row) => row.cells[0] === cells[0])
  return (
    (label >= 0 || texts.length > 0) &&
    cells.every(isShort) &&
    !repeats &&
    !below.every((row) => row.cells.every(isShort))
  )
}

function isShort(cell: string): boolean {
  return cell.length <= 40 && cell.trim().split(/\s+/).length <= 2
}

/** The one that makes a header of some line; or a tab, if most lines have one; or the one that most often comes first. */
function findDelimiter(head: string[], options: ColumnOptions): string {
  const lines = head.filter((line) => /\S/.test(line))
  const makesHeader = (delimiter: string): boolean =>
    lines.slice(0, HEADER_ROWS).some((line) => {
      const [cells] = Papa.parse<string[]>(line, { delimiter }).data
      return areComplete(findColumns(cells, namesOnly(options)))
    })
  const votes = lines.map((line) => (/^[^"\t]{0,100}\t/.test(line) ? '\t' : /[\t;,|]/.exec(line)?.[0]))
  const votesFor = (delimiter: string): number => votes.filter((vote) => vote === delimiter).length
  const tabbed = lines.filter((line) => line.includes('\t')).length > lines.length / 2
  return (
    DELIMITERS.find(makesHeader) ??
    (tabbed ? '\t' : DELIMITERS.reduce((best, next) => (votesFor(next) > votesFor(best) ? next : best)))
  )
}
