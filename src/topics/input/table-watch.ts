import { hasCode } from '../../errors.js'
import { areComplete, findColumns, HEADER_ROWS, isShort } from './columns.js'
import { DELIMITERS, findDelimiter, namesIn } from './delimiter.js'
import { badLine, type Block, type Lines, linesOf } from './lines.js'
import { RowReader } from './rows.js'

/** No more of a line is needed to know it for a header, or for JSON. */
const TELLING_LENGTH = 10_000

/** Refuses a table that is read as a document a line. It stops looking once the lines cannot be a table's. */
export class TableWatch {
  /** The first lines that are not blank. */
  private readonly top: string[] = []
  private rows: RowReader | undefined
  /** Of the first row. */
  private width: number | undefined

  constructor(private readonly file: string) {}

  check(block: Block): void {
    if (this.top.length === HEADER_ROWS && !this.rows) return
    const batch = linesOf(block)
    this.checkTop(batch)
    const line = this.cellOfSeveralLines(batch)
    if (line !== undefined) this.refuse(line, 'a table, with a cell of several lines')
  }

  private checkTop({ first, lines }: Lines): void {
    const { top } = this
    for (let index = 0; index < lines.length && top.length < HEADER_ROWS; index++) {
      if (!/\S/.test(lines[index])) continue
      const text = lines[index].slice(0, TELLING_LENGTH)
      const isFirst = top.push(text) === 1
      if (isFirst) this.rows = new RowReader(this.file, hasTextName([text]) ? ',' : findDelimiter(this.file, lines, {}))
      if (top.length <= 2 && startsRecords(top.join(''))) this.refuse(first + index, 'JSON')
      if (DELIMITERS.some((delimiter) => isHeader(namesIn(text, delimiter), isFirst))) {
        this.refuse(first + index, "a table's header")
      }
    }
  }

  /** The line where one starts, if all rows so far could be those of a table. */
  private cellOfSeveralLines(batch: Lines): number | undefined {
    try {
      for (const { line, cells, source, apart } of this.rows?.read(batch) ?? []) {
        this.width ??= cells.length
        if (cells.length === 1 && !hasTextName(namesIn(this.top[0], ','))) this.rows = undefined
        if (!this.rows) break
        if (cells.length === this.width && !apart && source.includes('\n')) return line
      }
    } catch (error) {
      if (!hasCode(error, 'LEARNED_BAD_INPUT')) throw error
      this.rows = undefined
    }
    return undefined
  }

  private refuse(line: number, what: string): never {
    const remedy = 'name its texts with --text-column, or take each line for a document with --lines'
    throw badLine(this.file, line, `this is ${what}; ${remedy}`)
  }
}

/** Prose has a space after its commas, and can have any one usual name between two of them. */
function isHeader(names: string[], isFirstLine: boolean): boolean {
  if (names.length < 2) return false
  const isSpaced = names.some((name) => name.startsWith(' '))
  if (isFirstLine && !isSpaced) return hasTextName(names)
  return areComplete(findColumns(names, {})) && (!isSpaced || names.every(isShort))
}

/** An array of objects, or an object with a usual name for its text. */
function startsRecords(start: string): boolean {
  if (/^\s*\[\s*\{/.test(start)) return true
  return /^\s*\{/.test(start) && hasTextName(Array.from(start.matchAll(/"([^"]*)"\s*:/g), ([, name]) => name))
}

function hasTextName(names: string[]): boolean {
  return findColumns(names, {}).texts.length > 0
}
