import { checkedId, checkedName } from '../document.js'
import { type Lines, textLines, type TextSource } from './lines.js'

/** Turns the lines of one kind of file into its records. */
export interface RecordFormat<Item> {
  read(batch: Lines): Item[]
  finish(): Item[]
}

/** Yields a source's records as they arrive. `formatOf` is given the first line that is not blank. */
export async function* readRecords<Item>(
  source: TextSource,
  formatOf: (firstLine: string) => RecordFormat<Item>,
  signal?: AbortSignal,
): AsyncGenerator<Item[]> {
  let format: RecordFormat<Item> | undefined
  for await (const batch of textLines(source, signal)) {
    const firstLine = format ? undefined : batch.lines.find((line) => /\S/.test(line))
    if (firstLine !== undefined) format = formatOf(firstLine)
    if (format) yield format.read(batch)
  }
  if (format) yield format.finish()
}

/** For a format whose records never go on to the next line. */
export function lineByLine<Item>(parse: (text: string, line: number) => Item[]): RecordFormat<Item> {
  return {
    read: ({ first, lines }) => lines.flatMap((text, index) => (/\S/.test(text) ? parse(text, first + index) : [])),
    finish: () => [],
  }
}

export function mapRecords<From, To>(
  format: RecordFormat<From>,
  change: (record: From) => To | To[],
): RecordFormat<To> {
  return { read: (batch) => format.read(batch).flatMap(change), finish: () => format.finish().flatMap(change) }
}

export function idOf(cell: string, file: string, line: number): string {
  return checkedId(cell.trim(), `${file}, line ${line}`)
}

export const FASTTEXT_PREFIX = '__label__'

/** The topic that a label names. Labels made for fastText keep their prefix when they are saved in other formats. */
export function labelOf(cell: string, file: string, line: number): string {
  const label = cell.trimStart()
  const name = label.startsWith(FASTTEXT_PREFIX) ? label.slice(FASTTEXT_PREFIX.length) : label
  return checkedName(name, `${file}, line ${line}`)
}
