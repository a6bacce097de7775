import {
  areComplete,
  type ColumnOptions,
  type Columns,
  findColumns,
  HEADER_ROWS,
  isHeading,
  isShort,
  NAME_THE_COLUMNS,
  namesOnly,
} from './columns.js'
import { badLine } from './lines.js'
import type { Row } from './rows.js'

export interface TableOptions extends ColumnOptions {
  /** Whether every row must have a label. */
  labelled: boolean
}

export interface Layout extends Columns {
  header?: Row
  /** How many cells a row has, if a header tells. */
  width?: number
  /** Whether nothing named the column of labels. */
  labelIsGuess: boolean
  /** How many rows come before the first record. */
  skip: number
}

/** Tells from a table's first rows where its header, labels and texts are. */
export function findLayout(file: string, rows: Row[], options: TableOptions): Layout {
  const at = options.header === false ? -1 : findHeader(rows, options)
  const header: Row | undefined = rows[at]
  const { line } = header ?? rows[0]
  const named = header?.cells ?? []
  const names = header && hasRowNames(file, header, rows.slice(at + 1), options) ? ['', ...named] : named
  const { id, label, texts } = findColumns(names, options)
  const unnamed =
    (label < 0 && options.labelColumn) || (texts.length === 0 && options.textColumn) || (id < 0 && options.idColumn)
  if (unnamed) throw badLine(file, line, `there is no column called "${unnamed}"`)
  if (options.labelled && !areComplete({ label, texts }) && filled(names) > 2 + +(id >= 0)) {
    throw badLine(file, line, `the header does not say which column is which; ${NAME_THE_COLUMNS}`)
  }
  const spare = (taken: number): number =>
    header
      ? names.findIndex((name, index) => index !== taken && index !== id && name.trim() !== '')
      : [0, 1, 2].find((index) => index !== taken && index !== id)!
  const labelAt = label >= 0 ? label : spare(texts[0])
  const textsAt = texts.length > 0 ? texts : [spare(labelAt)]
  if ((options.labelled && labelAt < 0) || textsAt[0] < 0) {
    throw badLine(file, line, 'expected a column of labels and a column of texts')
  }
  // Excel reads a first line of `sep=,` as the name of the delimiter.
  const skip = Math.max(at + 1, +(rows[0].cells[0] === 'sep='))
  return { id, label: labelAt, texts: textsAt, header, width: header && names.length, labelIsGuess: label < 0, skip }
}

/** Its place among the rows, or -1. */
function findHeader(rows: Row[], options: TableOptions): number {
  const top = rows.slice(0, HEADER_ROWS).map(({ cells }) => cells)
  const given = namesOnly(options)
  const columns = top.map((cells) => findColumns(cells, given))
  const complete = columns.findIndex(areComplete)
  if (complete >= 0) return complete
  const named = columns.findIndex(
    ({ id, label, texts }) => id >= 0 || (given.labelColumn && label >= 0) || (given.textColumn && texts.length > 0),
  )
  if (named >= 0) return named
  const firstWide = Math.max(
    0,
    top.findIndex((cells) => filled(cells) > 1),
  )
  const [first, ...below] = rows.slice(firstWide)
  const isNamed = typeof options.textColumn === 'number' && columns[firstWide].texts.includes(options.textColumn - 1)
  const isNarrow = first.cells.every(isHeading) && !isNumbered([first]) && isNumbered(below) && areWider(below, first)
  const isDeclared = options.header || given.labelColumn || given.textColumn
  return isDeclared || isNamed || (isNarrow && below.length > 1) || isPartlyKnown(first, below) ? firstWide : -1
}

/** A row of names, one of them usual, whose first does not come again as a label. */
function isPartlyKnown({ cells }: Row, below: Row[]): boolean {
  const { label, texts } = findColumns(cells, {})
  // The usual names of texts, such as "review", are common labels too.
  const looksNamed = label >= 0 ? cells.every(isHeading) : texts.length > 0 && cells.every(isShort)
  return (
    looksNamed && !below.some((row) => row.cells[0] === cells[0]) && !below.every((row) => row.cells.every(isShort))
  )
}

/** R starts each row with a name or number of its own, and gives that column no heading. */
function hasRowNames(file: string, header: Row, below: Row[], options: TableOptions): boolean {
  if (!areWider(below, header) || distinctIn(below, 0) < below.length) return false
  if (below.every(({ source }) => source.startsWith('"')) || (below.length > 1 && isNumbered(below))) return true
  const { label } = findColumns(header.cells, namesOnly(options))
  if (label >= 0 && distinctIn(below, label + 1) < distinctIn(below, label)) return true
  if (typeof (options.labelled ? options.labelColumn : options.textColumn) === 'number') return false
  const remedy = 'give the first column a name if it lacks one, or else put the texts in quotation marks'
  throw badLine(file, header.line, `the header has fewer cells than the rows; ${remedy}`)
}

/** Whether each row has a cell more than the header, and not for a delimiter at its end or a comma in its prose. */
function areWider(rows: Row[], { cells: { length } }: Row): boolean {
  return (
    rows.every(({ cells }) => cells.length > length) &&
    rows.some(({ cells }) => cells[length].trim() !== '') &&
    rows.some(({ cells }) => !cells.slice(1, length + 1).some((cell) => cell.startsWith(' ')))
  )
}

function isNumbered(rows: Row[]): boolean {
  return rows.every(({ cells }) => /^\d+$/.test(cells[0])) && distinctIn(rows, 0) === rows.length
}

export function distinctIn(rows: Row[], column: number): number {
  return new Set(rows.map(({ cells }) => cells[column])).size
}

function filled(cells: string[]): number {
  return cells.filter((cell) => cell.trim()).length
}
