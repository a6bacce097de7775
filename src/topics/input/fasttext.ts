import type { Document } from '../document.js'
import { FASTTEXT_PREFIX, type RecordFormat, labelOf, lineByLine } from './format.js'
import { badLine } from './lines.js'

/** A label ends at a space, or at the delimiter or quotation mark that saving the line as CSV puts after it. */
const LABEL = new RegExp(`(?<![^\\s,;"])${FASTTEXT_PREFIX}([^\\s,;"]*)`, 'g')
const FIRST_LABEL = new RegExp(`(^"|^|\\s)${FASTTEXT_PREFIX}`)

export function isFastText(firstLine: string): boolean {
  return FIRST_LABEL.test(firstLine)
}

/** A line with several labels is a document of each. */
export function fastTextLines(file: string): RecordFormat<Document> {
  return lineByLine((source, line) => {
    const topics = new Set(Array.from(source.matchAll(LABEL), ([, label]) => labelOf(label, file, line)))
    if (topics.size === 0) throw badLine(file, line, `there is no ${FASTTEXT_PREFIX}`)
    const text = source.replace(LABEL, '')
    return Array.from(topics, (topic) => ({ topic, text }))
  })
}
