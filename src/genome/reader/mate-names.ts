import { sharedLength } from '../../codec/bytes.js'
import type { Column } from '../../codec/column.js'

const [SLASH, ONE, TWO] = Buffer.from('/12')

/** The text before the one character in which mates' names differ, and the two characters that it allows. */
const MARKS: [before: RegExp, pair: RegExp][] = [
  // An index read or a barcode may have taken a number between theirs.
  [/.(\/|[/_.]R)$/, /[1-4][1-4]/],
  // Reads that are merely numbered, as x_2 and x_3, are no mates.
  [/._$/, /1[2-4]|[2-4]1/],
  // `fastq-dump --readids` calls the mates of spot 7 SRR1.7.1 and SRR1.7.2.
  [/\.\d+\.$/, /1[2-4]|[2-4]1/],
  [/.[/_.]$/, /fr|rf/i],
]

/** Where a name ends without a last `/1` or `/2`. */
export function stemEnd(names: Uint8Array, start: number, end: number): number {
  const last = names[end - 1]
  return end - start > 2 && names[end - 2] === SLASH && (last === ONE || last === TWO) ? end - 2 : end
}

/** Whether two names are the same, or differ only in the mark of the mate. */
export function areMates(a: Column, aItem: number, b: Column, bItem: number): boolean {
  const aStart = a.starts[aItem]
  const bStart = b.starts[bItem]
  const aLength = stemEnd(a.data.bytes, aStart, a.starts[aItem + 1]) - aStart
  const bLength = stemEnd(b.data.bytes, bStart, b.starts[bItem + 1]) - bStart
  if (aLength === bLength && sharedLength(a.data.view, aStart, b.data.view, bStart, aLength) === aLength) return true
  return differInMark(textOf(a, aItem), textOf(b, bItem), a.shared(aItem, b, bItem))
}

/** `at` is where they first differ. */
function differInMark(a: string, b: string, at: number): boolean {
  const rest = a.slice(at + 1)
  if (a.length !== b.length || rest !== b.slice(at + 1) || /^[a-z\d]/i.test(rest)) return false
  return MARKS.some(([before, pair]) => pair.test(a[at] + b[at]) && before.test(a.slice(0, at)))
}

/** A character for each byte. */
function textOf({ data, starts }: Column, item: number): string {
  return data.bytes.toString('latin1', starts[item], starts[item + 1])
}
