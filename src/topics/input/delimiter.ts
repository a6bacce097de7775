import { areComplete, type ColumnOptions, findColumns, HEADER_ROWS, namesOnly } from './columns.js'

export const DELIMITERS = ['\t', ';', ',', '|']

const VOTING_LINES = 200
const MAX_NAMES = 1000

/** A line's cells, if it is a header. Names hold no delimiters, or none that matter here. */
export function namesIn(line: string, delimiter: string): string[] {
  return line.split(delimiter, MAX_NAMES).map((cell) => cell.replaceAll('"', ''))
}

/** The one that makes a header of some line; or a tab, if most lines have one; or the one that most often comes first. */
export function findDelimiter(file: string, head: string[], options: ColumnOptions): string {
  const lines = head.slice(0, VOTING_LINES).filter((line) => /\S/.test(line))
  const top = lines.slice(0, HEADER_ROWS)
  const making = (isHeader: (names: string[]) => boolean): string | undefined =>
    DELIMITERS.find((delimiter) => top.some((line) => isHeader(namesIn(line, delimiter))))
  const namesText = (names: string[]): boolean =>
    typeof options.textColumn === 'string' && findColumns(names, namesOnly(options)).texts.length > 0
  const ofHeader =
    making((names) => areComplete(findColumns(names, namesOnly(options)))) ??
    making((names) => names.length > 1 && namesText(names))
  if (ofHeader) return ofHeader
  // Nothing in a table of one column tells its kind.
  if (making(namesText)) return /\.tsv(\.gz)?$/i.test(file) ? '\t' : ','
  if (lines.filter((line) => line.includes('\t')).length > lines.length / 2) return '\t'
  const votes = lines.map((line) => (/^[^"\t]{0,100}\t/.test(line) ? '\t' : /[\t;,|]/.exec(line)?.[0]))
  const votesFor = (delimiter: string): number => votes.filter((vote) => vote === delimiter).length
  return DELIMITERS.reduce((best, next) => (votesFor(next) > votesFor(best) ? next : best))
}
