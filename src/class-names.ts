// Names of classes and topics stand in comma-separated cells of reports, beside the word for having none.
import { badOption } from './errors.js'

export const UNCLASSIFIED = 'unclassified'

const MAX_NAME_LENGTH = 1024

/** Returns `name` if it can name a class or a topic, and throws otherwise. */
export function checkClassName(name: unknown): string {
  const problem = problemWith(name)
  if (problem === undefined) return name as string
  const shown = typeof name === 'string' ? JSON.stringify(name.slice(0, 80)) : String(name)
  throw badOption(`${shown} cannot name a class: ${problem}`)
}

function problemWith(name: unknown): string | undefined {
  if (typeof name !== 'string' || name === '') return 'a name is a non-empty string'
  if (name.length > MAX_NAME_LENGTH) return `it is longer than ${MAX_NAME_LENGTH} characters`
  if (/[,\p{Cc}\p{Cs}]/u.test(name)) return 'it has a comma or a control character'
  return name === UNCLASSIFIED ? 'that name is reserved' : undefined
}
