import { badLine, type Lines, MAX_DOCUMENT_BYTES } from './lines.js'

/** A row of a table that is not blank. */
export interface Row {
  /** The number of its first line. */
  line: number
  cells: string[]
  /** The row as it was written. */
  source: string
  /** The other reading of a row of several lines: a row a line, if its quotation marks are only part of the texts. */
  apart?: Row[]
}

const MAX_CELLS = 100_000

/** An unfinished row longer than this is read again only once it has doubled, which keeps the time linear. */
const LONG_ROW = 1 << 20

/** A quotation mark that may be text is taken for text once it would enclose this many lines that look like rows. */
const MAX_ENCLOSED_ROWS = 10_000

const OPEN_QUOTE = 'a quotation mark opens a cell and does not close it; inside a quoted cell, write " twice'

/** A place among lines. */
interface LinePlace {
  index: number
  at: number
}

/**
 * Splits batches of lines into rows. A quoted cell can go on from one batch to the next.
 *
 * In CSV, a quotation mark that starts a cell must close it. Most programs write TSV with no quoting at all, so there,
 * and after a space, one that closes no cell is text. CSV parsers have neither that rule nor a bound on a row's cells.
 */
export class RowReader {
  /** The lines that are in no row yet, and the number of the first. */
  private lines: string[] = []
  private first = 1
  private ended = false
  private untilRetry = 0

  constructor(
    private readonly file: string,
    private readonly delimiter: string,
  ) {}

  *read({ first, lines }: Lines): Generator<Row> {
    if (this.lines.length === 0) this.first = first
    for (const line of lines) {
      this.lines.push(line)
      this.untilRetry -= line.length + 1
    }
    if (this.untilRetry <= 0) yield* this.wholeRows()
  }

  finish(): Generator<Row> {
    this.ended = true
    return this.wholeRows()
  }

  private *wholeRows(): Generator<Row> {
    const place = { index: 0, at: 0 }
    let done = 0
    for (; done < this.lines.length; done = ++place.index) {
      const row = this.lines[done].includes('"') ? this.quotingRow(place) : this.plainRow(done)
      if (!row) break
      if (row.cells.length > MAX_CELLS) {
        throw badLine(this.file, row.line, `there are more than ${MAX_CELLS.toLocaleString('en')} cells in the row`)
      }
      if (hasText(row)) yield row
    }
    this.lines = this.lines.slice(done)
    this.first += done
    const unfinished = this.lines.reduce((length, line) => length + line.length + 1, 0)
    this.untilRetry = unfinished > LONG_ROW ? unfinished : 0
  }

  private plainRow(index: number): Row {
    const source = this.lines[index]
    return { line: this.first + index, cells: source.split(this.delimiter, MAX_CELLS + 1), source }
  }

  /** Leaves `place` on the row's last line. Undefined if the lines so far do not finish the row. */
  private quotingRow(place: LinePlace): Row | undefined {
    const { lines, delimiter } = this
    const start = place.index
    const line = this.first + start
    const cells: string[] = []
    let inDoubt = false
    for (place.at = 0; place.at <= lines[place.index].length && cells.length <= MAX_CELLS; place.at++) {
      const { index, at } = place
      const opening = afterSpaces(lines[index], at)
      if (lines[index][opening] === '"') {
        const mayBeText = delimiter === '\t' || opening > at
        const closing = this.closingQuote({ index, at: opening + 1 }, mayBeText ? MAX_ENCLOSED_ROWS : Infinity)
        if (closing === 'later') return undefined
        if (closing) {
          cells.push(this.between({ index, at: opening + 1 }, closing).replaceAll('""', '"'))
          inDoubt ||= mayBeText && closing.index > index
          place.index = closing.index
          place.at = afterSpaces(lines[closing.index], closing.at + 1)
          continue
        }
        if (!mayBeText) throw badLine(this.file, line, OPEN_QUOTE)
      }
      const end = lines[index].indexOf(delimiter, at)
      place.at = end < 0 ? lines[index].length : end
      cells.push(lines[index].slice(at, place.at))
    }
    const source = this.between({ index: start, at: 0 }, { index: place.index, at: Infinity })
    return { line, cells, source, apart: inDoubt ? this.rowsApart(start, place.index) : undefined }
  }

  /** The next quotation mark that is not doubled, if it ends a cell. */
  private closingQuote({ index, at }: LinePlace, rowsLeft: number): LinePlace | 'later' | undefined {
    const { lines } = this
    for (let length = 0; length <= MAX_DOCUMENT_BYTES; length += lines[index++].length + 1, at = 0) {
      if (index === lines.length) return this.ended ? undefined : 'later'
      const text = lines[index]
      at = text.indexOf('"', at)
      while (at >= 0 && text[at + 1] === '"') at = text.indexOf('"', at + 2)
      if (at >= 0) {
        const next = afterSpaces(text, at + 1)
        return next === text.length || text[next] === this.delimiter ? { index, at } : undefined
      }
      if (text.includes(this.delimiter) && --rowsLeft === 0) break
    }
    return undefined
  }

  private between(from: LinePlace, to: LinePlace): string {
    const { lines } = this
    if (from.index === to.index) return lines[from.index].slice(from.at, to.at)
    const middle = lines.slice(from.index + 1, to.index)
    return [lines[from.index].slice(from.at), ...middle, lines[to.index].slice(0, to.at)].join('\n')
  }

  /** Undefined if one of the lines is too narrow to be a row. */
  private rowsApart(start: number, last: number): Row[] | undefined {
    const rows: Row[] = []
    for (let index = start; index <= last; index++) {
      const row = this.plainRow(index)
      if (!hasText(row)) continue
      if (row.cells.length < 2) return undefined
      rows.push(row)
    }
    return rows
  }
}

function afterSpaces(text: string, at: number): number {
  while (text[at] === ' ') at++
  return at
}

function hasText({ cells }: Row): boolean {
  return cells.some((cell) => /\S/.test(cell))
}
