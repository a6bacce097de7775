import { findDelimiter } from './delimiter.js'
import type { RecordFormat } from './format.js'
import { jsonKind } from './json.js'
import { badLine, type Lines, MAX_DOCUMENT_BYTES } from './lines.js'
import { type Row, RowReader } from './rows.js'
import { findLayout, type Layout, type TableOptions } from './table-layout.js'

/** The layout is told from at least this many lines, or from the whole file. */
const HEAD_LINES = 50

/** A column with more different values than this holds no labels, and must not fill the memory. */
const MAX_LABELS = 100_000

/** The records of TSV or CSV: its rows, less any title and header. */
export class TextTable implements RecordFormat<Row> {
  /** Known once `read` or `finish` has returned a row. */
  delimiter = ''
  layout: Layout | undefined
  private head: Lines | undefined
  private headLength = 0
  private rows: RowReader | undefined
  private readonly labels = new Set<string>()
  private count = 0

  constructor(
    readonly file: string,
    private readonly options: TableOptions,
  ) {}

  read(batch: Lines): Row[] {
    if (this.rows) return this.records([...this.rows.read(batch)])
    this.head = this.head ? { first: this.head.first, lines: this.head.lines.concat(batch.lines) } : batch
    for (const line of batch.lines) this.headLength += line.length
    const isEnough = this.head.lines.length >= HEAD_LINES || this.headLength > MAX_DOCUMENT_BYTES
    return isEnough ? this.records(this.rowsOfHead()) : []
  }

  finish(): Row[] {
    const head = this.rows ? [] : this.rowsOfHead()
    return this.records([...head, ...this.rows!.finish()])
  }

  /** Throws if the row's cells do not fit the columns. */
  textOf({ line, cells }: Row): string {
    const { id, label, texts, header, width = Math.max(id, label, ...texts) + 1 } = this.layout!
    const { labelled, textColumn } = this.options
    if (cells.length < this.leastWidth) {
      const separator = this.delimiter === '\t' ? 'a tab' : `"${this.delimiter}"`
      const wanted = labelled ? `a label and a text with ${separator} between them` : `a text in column ${texts[0] + 1}`
      throw badLine(this.file, line, `expected ${wanted}`)
    }
    // A text in the last column can hold the delimiter unquoted. Anywhere else that shifts the columns after it.
    const extra = header || textColumn === undefined ? cells.slice(width) : []
    if ((labelled ? Math.max(id, label) : width - 1) > texts.at(-1)! && extra.some((cell) => cell.trim())) {
      throw badLine(this.file, line, `there are ${cells.length} cells, not ${width}; put the text in quotation marks`)
    }
    return [...texts.map((at) => cells[at] ?? ''), ...extra].join(' ')
  }

  private get leastWidth(): number {
    const { label, texts } = this.layout!
    return Math.max(this.options.labelled ? label : 0, texts[0]) + 1
  }

  private rowsOfHead(): Row[] {
    const head = this.head!
    this.head = undefined
    const filled = head.lines.slice(0, HEAD_LINES).filter((line) => /\S/.test(line))
    const objects = filled.filter((line) => jsonKind(line) && line.endsWith('}'))
    if (2 * objects.length > filled.length) {
      throw badLine(this.file, head.first, 'this is not JSON, as the lines below it are; delete it')
    }
    this.delimiter = findDelimiter(this.file, head.lines, this.options)
    this.rows = new RowReader(this.file, this.delimiter)
    return [...this.rows.read(head)]
  }

  private records(rows: Row[]): Row[] {
    if (rows.length === 0) return []
    if (!this.layout) {
      this.layout = findLayout(this.file, rows, this.options)
      rows = rows.slice(this.layout.skip)
    }
    const { header } = this.layout
    if (header) rows = rows.filter(({ cells }) => header.cells.some((name, at) => name !== cells[at]))
    for (const row of rows) if (this.labels.size < MAX_LABELS) this.labels.add(this.labelIn(row))
    this.count += rows.length
    return rows.some(({ apart }) => apart) ? rows.flatMap((row) => this.likelierReading(row)) : rows
  }

  /** Lines between two quotation marks are rows of their own if they have the labels that other rows do. */
  private likelierReading(row: Row): Row[] {
    const { apart } = row
    const { width = this.leastWidth } = this.layout!
    if (!apart || apart.some(({ cells }) => cells.length < width)) return [row]
    const labels = apart.map((piece) => this.labelIn(piece))
    const own = labels.indexOf(this.labelIn(row))
    const known = labels.filter((label, at) => at !== own && this.labels.has(label)).length
    if (known === labels.length - +(own >= 0)) return apart
    const labelsRepeat = this.labels.size < MAX_LABELS && 2 * this.labels.size <= this.count
    if (known === 0 && labelsRepeat) return [row]
    const doubt = `this and the lines down to ${apart.at(-1)!.line} could be one quoted cell or rows of their own`
    throw badLine(this.file, row.line, `${doubt}; save the table as CSV, or delete this line's opening quotation mark`)
  }

  private labelIn({ cells }: Row): string {
    return cells[this.layout!.label]?.trim() ?? ''
  }
}
