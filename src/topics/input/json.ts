import type { Document } from '../document.js'
import { areComplete, type ColumnOptions, findColumns, NAME_THE_COLUMNS } from './columns.js'
import { idOf, labelOf, lineByLine, type RecordFormat } from './format.js'
import { badLine, type Lines, MAX_DOCUMENT_BYTES, TOO_LONG } from './lines.js'

/** An object of JSON Lines, or of a JSON array. Its fields are named as a table's columns are. */
export interface JsonRecord {
  line: number
  fields: Record<string, unknown>
  /** The object as it was written. */
  source: string
}

export function jsonKind(firstLine: string): 'lines' | 'array' | undefined {
  if (/^\s*\{\s*("|$)/.test(firstLine)) return 'lines'
  return /^\s*\[\s*([{["]|\]\s*$|$)/.test(firstLine) ? 'array' : undefined
}

export function jsonRecords(file: string, kind: 'lines' | 'array'): RecordFormat<JsonRecord> {
  if (kind === 'array') return new JsonArray(file)
  return lineByLine((source, line) => [recordOf(source, file, line, 'JSON Lines, one whole object a line')])
}

/** A record with a list of labels is a document of each. With an id it stays one, or they would replace each other. */
export function documentsOf(record: JsonRecord, file: string, options: ColumnOptions): Document[] {
  const { line, fields } = record
  const columns = findColumns(Object.keys(fields), options)
  if (!areComplete(columns)) {
    throw badLine(file, line, `expected a "label" and a "text", but ${listFields(record)}; ${NAME_THE_COLUMNS}`)
  }
  const values = Object.values(fields)
  const text = columns.texts.map((at) => stringOf(values[at], file, line)).join(' ')
  const topics = [values[columns.label]].flat().map((label) => labelOf(stringOf(label, file, line), file, line))
  if (options.idColumn === undefined || topics.length === 0) return topics.map((topic) => ({ topic, text }))
  const name = Object.keys(fields)[columns.id]
  if (name === undefined)
    throw badLine(file, line, `expected the field "${options.idColumn}", but ${listFields(record)}`)
  return [{ id: idOf(writtenId(record, name), file, line), topic: topics.length === 1 ? topics[0] : topics, text }]
}

/** Parsing rounds a long number, so that is taken from the source. */
function writtenId({ fields, source }: JsonRecord, name: string): string {
  const value = fields[name]
  if (typeof value === 'string' || Number.isSafeInteger(value)) return String(value)
  let written = ''
  if (typeof value !== 'number') return written
  forEachField(source, (found, _, colon) => {
    if (found === name) written = source.slice(colon + 1).match(/[^\s,}]+/)![0]
  })
  return written
}

/** Calls `visit` with each of an object's own names, where it starts, and where its colon is. */
export function forEachField(object: string, visit: (name: string, start: number, colon: number) => void): void {
  let depth = 0
  let start = 0
  forEachMark(object, (mark, at) => {
    if (mark === ':' && depth === 1) visit(JSON.parse(object.slice(start, at)) as string, start, at)
    depth += depthChange(mark)
    start = at + 1
  })
}

export function textOf(record: JsonRecord, file: string, options: ColumnOptions): string {
  const { line, fields } = record
  const [at] = findColumns(Object.keys(fields), options).texts
  const value = Object.values(fields)[at]
  if (value !== undefined) return stringOf(value, file, line)
  throw badLine(file, line, `expected the field "${options.textColumn}", but ${listFields(record)}`)
}

/** Calls `visit` with the place of each bracket, brace, comma and colon that is outside a string. */
function forEachMark(json: string, visit: (mark: string, at: number) => void): void {
  let inString = false
  for (let at = 0; at < json.length; at++) {
    const character = json[at]
    if (character === '"') inString = !inString
    else if (inString) at += +(character === '\\')
    else if ('[]{},:'.includes(character)) visit(character, at)
  }
}

/** Cuts an array into its items, so that only one is parsed at a time. Arrays may follow one another. */
class JsonArray implements RecordFormat<JsonRecord> {
  private depth = 0
  /** The item so far, and the line where it starts. */
  private item = ''
  private line: number | undefined
  private lastLine = 0

  constructor(private readonly file: string) {}

  read({ first, lines }: Lines): JsonRecord[] {
    const records: JsonRecord[] = []
    lines.forEach((text, index) => {
      this.lastLine = first + index
      let start = 0
      forEachMark(text, (mark, at) => {
        const opensArray = this.depth === 0 && mark === '['
        const endsItem = this.depth === 1 && (mark === ',' || mark === ']')
        if (opensArray || endsItem) {
          this.extend(text.slice(start, at))
          if (this.line !== undefined) records.push(this.takeItem())
          start = at + 1
        }
        this.depth += depthChange(mark)
      })
      this.extend(`${text.slice(start)}\n`)
    })
    return records
  }

  finish(): JsonRecord[] {
    if (this.depth > 0)
      throw badLine(this.file, this.lastLine, 'the JSON array is not closed, so the file is cut short')
    if (this.line !== undefined) throw badLine(this.file, this.line, 'there is more after the JSON array')
    return []
  }

  private extend(text: string): void {
    if (this.line === undefined && !/\S/.test(text)) return
    this.line ??= this.lastLine
    this.item += text
    if (this.item.length > MAX_DOCUMENT_BYTES) throw badLine(this.file, this.line, `the item ${TOO_LONG}`)
  }

  private takeItem(): JsonRecord {
    const record = recordOf(this.item.trim(), this.file, this.line!, 'a JSON array of objects')
    this.item = ''
    this.line = undefined
    return record
  }
}

function depthChange(mark: string): number {
  return +(mark === '[' || mark === '{') - +(mark === ']' || mark === '}')
}

function recordOf(source: string, file: string, line: number, expected: string): JsonRecord {
  let fields: unknown
  try {
    fields = JSON.parse(source)
  } catch (error) {
    throw badLine(file, line, `expected ${expected}: ${(error as Error).message}`)
  }
  if (typeof fields !== 'object' || fields === null || Array.isArray(fields)) {
    throw badLine(file, line, 'expected an object, such as {"label": "sport", "text": "..."}')
  }
  return { line, fields: fields as JsonRecord['fields'], source }
}

function stringOf(value: unknown, file: string, line: number): string {
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return String(value)
  if (value === null || value === undefined) return ''
  throw badLine(file, line, 'a label or a text must be a string, not an object or a list')
}

function listFields({ fields }: JsonRecord): string {
  const names = Object.keys(fields).slice(0, 10)
  if (names.length === 0) return 'the object is empty'
  return `the fields are ${names.map((name) => JSON.stringify(name.slice(0, 40))).join(', ')}`
}
