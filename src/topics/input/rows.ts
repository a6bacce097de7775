import Papa from 'papaparse'
import { badLine, type Lines, MAX_DOCUMENT_BYTES } from './lines.js'

/** A row of a table that is not blank, and the line where it starts. */
export interface Row {
  line: number
  cells: string[]
}

/** Splits batches of lines into rows. A quoted cell can go on from one batch to the next. */
export interface RowReader {
  read(batch: Lines): Row[]
  finish(): Row[]
}

export function rowReader(file: string, delimiter: string): RowReader {
  return delimiter === '\t' ? new TabRows() : new CsvRows(file, delimiter)
}

const OPEN_QUOTE = 'a quotation mark opens a cell and does not close it; inside a quoted cell, write " twice'

class CsvRows implements RowReader {
  private readonly file: string
  private readonly parser: Papa.Parser
  private unfinished = ''
  private line = 0

  constructor(file: string, delimiter: string) {
    this.file = file
    this.parser = new Papa.Parser({ delimiter, newline: '\n' })
  }

  read({ first, lines }: Lines): Row[] {
    if (this.unfinished === '') this.line = first
    const text = `${this.unfinished}${lines.join('\n')}\n`
    const { data, errors, meta } = this.parser.parse(text, 0, true) as Papa.ParseResult<string[]>
    const rows = data.slice(0, errors[0]?.row).map((cells) => {
      const row = { line: this.line++, cells }
      for (const cell of cells) if (cell.includes('\n')) this.line += cell.split('\n').length - 1
      return row
    })
    this.unfinished = text.slice(meta.cursor)
    if (errors.length > 0 || this.unfinished.length > MAX_DOCUMENT_BYTES)
      throw badLine(this.file, this.line, OPEN_QUOTE)
    return rows.filter(hasText)
  }

  finish(): Row[] {
    if (this.unfinished !== '') throw badLine(this.file, this.line, OPEN_QUOTE)
    return []
  }
}

/**
 * Spreadsheets quote tab-separated cells and most programs do not, so there a text may start with a quotation mark that
 * nothing closes. A CSV parser would swallow the rows after it. Here the cell goes on only over lines that cannot be
 * rows of their own: those with no tab before the closing quotation mark.
 */
class TabRows implements RowReader {
  /** The last row, while its last cell may go on. */
  private open: Row | undefined

  read({ first, lines }: Lines): Row[] {
    const rows: Row[] = []
    lines.forEach((line, index) => {
      const cells = line.split('\t')
      let row = { line: first + index, cells }
      let stillOpen = opensQuote(cells.at(-1)!)
      if (this.open && (cells.length === 1 || closesQuote(cells[0]))) {
        row = this.open
        row.cells.push(`${row.cells.pop()}\n${cells[0]}`, ...cells.slice(1))
        if (cells.length === 1) stillOpen = !closesQuote(cells[0])
      } else if (this.open) rows.push(this.open)
      this.open = stillOpen ? row : undefined
      if (!stillOpen) rows.push(row)
    })
    return rows.map(unquoted).filter(hasText)
  }

  finish(): Row[] {
    return this.open ? [unquoted(this.open)] : []
  }
}

function opensQuote(cell: string): boolean {
  return cell.startsWith('"') && !cell.slice(1).replaceAll('""', '').includes('"')
}

function closesQuote(cell: string): boolean {
  return /^[^"]*"$/.test(cell.replaceAll('""', ''))
}

function unquoted({ line, cells }: Row): Row {
  const unquote = (cell: string): string =>
    cell.startsWith('"') && closesQuote(cell.slice(1)) ? cell.slice(1, -1).replaceAll('""', '"') : cell
  return { line, cells: cells.map(unquote) }
}

function hasText({ cells }: Row): boolean {
  return cells.some((cell) => /\S/.test(cell))
}
