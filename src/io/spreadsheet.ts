/** What a spreadsheet would run as a formula, or read as the start of a quoted cell. A signed number is neither. */
const NOT_TEXT = /^\s*(?![+-](\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?\s*$)[=+\-@"]/i

/**
 * Puts an apostrophe before a cell that a spreadsheet would not show as it is. Where the writer quotes its cells, a
 * quotation mark needs none.
 */
export function asText(cell: string, isQuoted = false): string {
  return NOT_TEXT.test(cell) && !(isQuoted && /^\s*"/.test(cell)) ? `'${cell}` : cell
}
