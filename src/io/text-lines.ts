import { badInput } from '../errors.js'
import type { Input } from './input.js'

const MAX_LINE_LENGTH = 1 << 20

/** The lines of a file of short ones, in lists as they arrive. `kind` is what messages say that it should be. */
export async function* linesOf(input: Input, kind: string): AsyncGenerator<string[]> {
  const decoder = new TextDecoder()
  let unfinished = ''
  let afterReturn = false
  for await (const chunk of input) {
    const text = decoder.decode(chunk, { stream: true })
    // A CRLF that two chunks share ends one line.
    const lines = (afterReturn ? text.replace(/^\n/, '') : unfinished + text).split(/\r\n?|\n/)
    afterReturn = text.endsWith('\r')
    unfinished = lines.pop()!
    if (unfinished.length > MAX_LINE_LENGTH) {
      throw badInput(`${input.name} has a line of over 1 MiB, so it is no ${kind}`)
    }
    yield lines
  }
  yield [unfinished + decoder.decode()]
}
