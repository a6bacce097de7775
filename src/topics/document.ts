import { checkClassName } from '../class-names.js'
import { StoreError } from '../errors.js'
import { normalized } from './text/normalize.js'

/** A text and the topic that it belongs to. */
export interface Document {
  topic: string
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
    throw new StoreError('LEARNED_BAD_INPUT', `${place}: ${name ? (error as Error).message : 'the label is empty'}`)
  }
}

/** Checks what a caller passed as the document with this number, and returns its topic's name. */
export function checkedTopic(document: Document, number: number): string {
  const place = `document ${number}`
  if (typeof document?.topic === 'string' && typeof document.text === 'string')
    return checkedName(document.topic, place)
  throw new StoreError('LEARNED_BAD_INPUT', `${place}: expected { topic, text }, both strings`)
}
