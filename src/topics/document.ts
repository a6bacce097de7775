import { checkClassName } from '../class-names.js'
import { badInput } from '../errors.js'
import { normalized } from './text/normalize.js'

export type DocumentId = string | number | bigint

const MAX_ID_LENGTH = 1000

/** A text and the topic, or the topics, that it belongs to. */
export interface Document {
  /** A later document with the same id replaces this one, and `unlearn` takes it back. */
  id?: DocumentId
  topic: string | string[]
  text: string
}

export type Documents = Iterable<Document> | AsyncIterable<Document>

/** The name as it is stored: composed, and with no space around it. */
export function topicName(label: string): string {
  return normalized(label.trim(), 'NFC')
}

/** As `topicName`, but throws an error that names the label's place if no topic can have that name. */
export function checkedName(label: string, place: string): string {
  const name = topicName(label)
  try {
    return checkClassName(name)
  } catch (error) {
    throw badInput(`${place}: ${name ? (error as Error).message : 'the label is empty'}`)
  }
}

/** Checks what a caller passed as the document with this number, and returns its topics' names. */
export function checkedTopics(document: Document, number: number): string[] {
  const place = `document ${number}`
  const labels: unknown[] = Array.isArray(document?.topic) ? document.topic : [document?.topic]
  if (labels.length === 0) throw badInput(`${place}: the list of topics is empty`)
  if (!labels.every((label) => typeof label === 'string') || typeof document.text !== 'string') {
    throw badInput(`${place}: expected { topic, text }: a string or a list of them, and a string`)
  }
  return [...new Set(labels.map((label) => checkedName(label, place)))]
}

/** The id as it is stored: 7 and "7" are one. */
export function checkedId(id: unknown, place: string): string {
  const text = typeof id === 'string' || typeof id === 'bigint' || Number.isSafeInteger(id) ? String(id) : ''
  if (text !== '' && text.length <= MAX_ID_LENGTH && !/\p{Surrogate}/u.test(text)) return text
  throw badInput(`${place}: an id is a whole number, or text of 1 to ${MAX_ID_LENGTH} characters`)
}
