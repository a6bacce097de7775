import Papa from 'papaparse'
import { badOption } from '../errors.js'
import { asText } from '../io/spreadsheet.js'
import { answerCells, answerFields, answerNames } from './answers.js'
import type { Verdict } from './classifier.js'
import type { ColumnOptions } from './input/columns.js'
import { mapRecords, readRecords, type RecordFormat } from './input/format.js'
import { forEachField, jsonKind, type JsonRecord, jsonRecords, textOf } from './input/json.js'
import { nameOf, type TextSource } from './input/lines.js'
import type { Row } from './input/rows.js'
import { TextTable } from './input/table.js'
import type { LineOptions } from './stream.js'

/** A piece of the output: fixed, or a record that is written once its text has been classified. */
type OutputPiece = string | { text: string; write: (verdict: Verdict) => string }

/** Writes each record of a table or of JSON back in its format, with its topic and score added. */
export async function* answerRecords(
  source: TextSource,
  classify: (text: string) => Verdict | Promise<Verdict>,
  options: LineOptions,
): AsyncGenerator<string> {
  const { textColumn, header, json, signal } = options
  const formatOf = (firstLine: string): RecordFormat<OutputPiece> => {
    const kind = jsonKind(firstLine)
    if (kind) return jsonPieces(nameOf(source), kind, { textColumn })
    if (json) throw badOption(`${nameOf(source)} is a table, which has no place for the scores that --json adds`)
    return tablePieces(new TextTable(nameOf(source), { textColumn, header, labelled: false }), answerNames(options))
  }
  for await (const pieces of readRecords(source, formatOf, signal)) {
    let output = ''
    for (const piece of pieces) output += typeof piece === 'string' ? piece : piece.write(await classify(piece.text))
    if (output !== '') yield output
  }
}

function tablePieces(table: TextTable, added: string[]): RecordFormat<OutputPiece> {
  let started = false
  const piecesOf = (rows: Row[]): OutputPiece[] => {
    if (!table.layout) return []
    const { header, width } = table.layout
    const pieces = rows.map((row): OutputPiece => {
      const write = (verdict: Verdict): string =>
        tableLine(row, fitted(row.cells, width, table.delimiter), answerCells(verdict), table.delimiter)
      return { text: table.textOf(row), write }
    })
    if (header && !started)
      pieces.unshift(tableLine(header, withoutClashes(header.cells, added), added, table.delimiter))
    started = true
    return pieces
  }
  return { read: (batch) => piecesOf(table.read(batch)), finish: () => piecesOf(table.finish()) }
}

/** CSV is for people to open, so formulas become text. TSV is for the next program, so rows stay as they came. */
function tableLine(row: Row, cells: string[], added: string[], delimiter: string): string {
  if (delimiter !== '\t') return csvLine([...cells, ...added], delimiter)
  return `${[cells === row.cells ? row.source : Papa.unparse([cells], { delimiter }), ...added].join('\t')}\n`
}

function csvLine(cells: string[], delimiter: string): string {
  const texts = cells.map((cell) => asText(cell, true))
  return `${Papa.unparse([texts], { delimiter, quotes: texts.map((text, at) => text !== cells[at]) })}\n`
}

/** As many cells as the header has, so that the added ones stand under their names. */
function fitted(cells: string[], width: number | undefined, delimiter: string): string[] {
  if (width === undefined || cells.length === width) return cells
  const end = cells.findLastIndex((cell) => cell.trim()) + 1
  const last = cells.slice(width - 1, Math.max(width, end)).join(delimiter)
  return [...Array.from({ length: width - 1 }, (_, at) => cells[at] ?? ''), last]
}

function jsonPieces(file: string, kind: 'lines' | 'array', options: ColumnOptions): RecordFormat<OutputPiece> {
  let count = 0
  const records = mapRecords(jsonRecords(file, kind), (record): OutputPiece => {
    const [before, after] = kind === 'lines' ? ['', '\n'] : [count++ === 0 ? '[\n' : ',\n', '']
    return { text: textOf(record, file, options), write: (verdict) => before + jsonWith(record, verdict) + after }
  })
  if (kind === 'lines') return records
  return { ...records, finish: () => [...records.finish(), count === 0 ? '[\n]\n' : '\n]\n'] }
}

/** Edits the object's text, since parsing it and writing it again would round long numbers, such as ids. */
function jsonWith({ fields, source }: JsonRecord, verdict: Verdict): string {
  const added = answerFields(verdict)
  const names = Object.keys(fields)
  const free = withoutClashes(names, Object.keys(added))
  const own = free === names ? source : renamed(source, (name) => free[names.indexOf(name)])
  return `${own.trimEnd().slice(0, -1).trimEnd()},${JSON.stringify(added).slice(1)}`
}

function renamed(object: string, newName: (name: string) => string): string {
  let result = ''
  let copied = 0
  forEachField(object, (name, start, colon) => {
    result += object.slice(copied, start) + JSON.stringify(newName(name))
    copied = colon
  })
  return result + object.slice(copied)
}

/** A column or field with the name of an added one is kept, as `input_topic` or the like. */
function withoutClashes(names: string[], added: string[]): string[] {
  const unused = (name: string): string => (names.includes(name) ? unused(`input_${name}`) : name)
  if (!added.some((name) => names.includes(name))) return names
  return names.map((name) => (added.includes(name) ? unused(name) : name))
}
