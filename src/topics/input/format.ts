import { checkedName, type Document } from '../document.js'
import { areComplete, type ColumnOptions, findColumns, NAME_THE_COLUMNS } from './columns.js'
import { badLine, type Lines } from './lines.js'

/** Turns the lines of one kind of labelled file into documents. */
export interface Format {
  read(batch: Lines): Document[]
  finish(): Document[]
}

export function labelOf(cell: string, file: string, line: number): string {
  return checkedName(cell, `${file}, line ${line}`)
}

export const FASTTEXT_LABEL = /(?<!\S)__label__(\S*)/g

/** fastText's lines. One with several labels is a document of each. */
export function fastTextLines(file: string): Format {
  return lineByLine((text, line) => {
    const labels = Array.from(text.matchAll(FASTTEXT_LABEL), ([, label]) => labelOf(label, file, line))
    if (labels.length === 0) throw badLine(file, line, 'there is no __label__')
    return labels.map((topic) => ({ topic, text: text.replace(FASTTEXT_LABEL, '') }))
  })
}

/** An object a line, with fields named as a table's columns are. */
export function jsonLines(file: string, options: ColumnOptions): Format {
  return lineByLine((json, line) => {
    let record: Record<string, unknown>
    try {
      record = Object(JSON.parse(json)) as Record<string, unknown>
    } catch (error) {
      throw badLine(file, line, `expected JSON Lines, one whole object a line: ${(error as Error).message}`)
    }
    const columns = findColumns(Object.keys(record), options)
    if (!areComplete(columns)) throw badLine(file, line, `expected a "label" and a "text"; or ${NAME_THE_COLUMNS}`)
    const values = Object.values(record)
    const textOf = (value: unknown): string => {
      if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return String(value)
      if (value === null || value === undefined) return ''
      throw badLine(file, line, 'a label or a text must be a string, not an object or a list')
    }
    const text = columns.texts.map((at) => textOf(values[at])).join(' ')
    return [values[columns.label]].flat().map((label) => ({ topic: labelOf(textOf(label), file, line), text }))
  })
}

function lineByLine(parse: (text: string, line: number) => Document[]): Format {
  return {
    read: ({ first, lines }) => lines.flatMap((text, index) => (/\S/.test(text) ? parse(text, first + index) : [])),
    finish: () => [],
  }
}
