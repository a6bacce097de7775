import { Input, type InputOptions } from '../../io/input.js'
import { linesOf } from '../../io/text-lines.js'

/** Some k-mers and, if they come from a file, what messages call the line of each. */
export type KmerList = string[] & { placeOf?: (index: number) => string }

const FIRST_CELL = /^[\s,;"]*([^\s,;"]*)/
const HEADER = /^(k[-_]?mers?|seq|sequences?)$/i

/**
 * The first filled cell of each line of a file, in lists as they arrive. Blank lines, `#` comments and a header are
 * passed over.
 */
export async function* readKmerLists(path: string, options: InputOptions = {}): AsyncGenerator<KmerList> {
  const input = new Input(path, options)
  let linesBefore = 0
  let hasBegun = false
  for await (const lines of linesOf(input, 'list of k-mers')) {
    const kmers: string[] = []
    const lineNumbers: number[] = []
    for (const line of lines) {
      linesBefore++
      const cell = FIRST_CELL.exec(line)![1]
      if (cell === '' || cell[0] === '#') continue
      if (hasBegun || !HEADER.test(cell)) {
        kmers.push(cell)
        lineNumbers.push(linesBefore)
      }
      hasBegun = true
    }
    yield Object.assign(kmers, {
      placeOf: (index: number) => `${input.name}, line ${lineNumbers[index]}, first column`,
    })
  }
}
