import { Input } from '../../codec/input.js'
import { StoreError } from '../../errors.js'

const MAX_LINE_LENGTH = 1 << 20

/** The first filled cell of each line of a file, in lists as they arrive. Blank lines and `#` comments are passed over. */
export async function* readKmerLists(path: string): AsyncGenerator<string[]> {
  const input = new Input(path)
  const decoder = new TextDecoder()
  let unfinished = ''
  for await (const chunk of input) {
    const lines = (unfinished + decoder.decode(chunk, { stream: true })).split(/[\r\n]/)
    unfinished = lines.pop()!
    if (unfinished.length > MAX_LINE_LENGTH) {
      throw new StoreError('LEARNED_BAD_INPUT', `${input.name} has a line of over 1 MiB, so it is no list of k-mers`)
    }
    yield firstColumns(lines)
  }
  yield firstColumns([unfinished + decoder.decode()])
}

function firstColumns(lines: string[]): string[] {
  return lines.map((line) => /^[\s,;"]*([^\s,;"]*)/.exec(line)![1]).filter((word) => word !== '' && word[0] !== '#')
}
