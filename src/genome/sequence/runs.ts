// Each function returns where a run of like bytes ends, looking at four of them at a time.

const TOP_BITS = 0x80808080 | 0

/** Nonzero if a byte of the word is below `bound`, which is given in all four bytes and is at most 128. */
function anyBelow(word: number, bound: number): number {
  return (word - bound) & ~word & TOP_BITS
}

/** Nonzero if one of four bytes is no quality character. */
const outOfQuality = (text: DataView, at: number): number => {
  const word = text.getInt32(at, true)
  return ((word - 0x21212121) | (word + 0x01010101) | word) & TOP_BITS
}

/** The end of a run of quality characters, which are ASCII 33 to 126. */
export function qualityEnd(text: DataView, at: number, end: number): number {
  for (const last = end - 16; at <= last; at = (at + 16) | 0) {
    const first = outOfQuality(text, at) | outOfQuality(text, (at + 4) | 0)
    if ((first | outOfQuality(text, (at + 8) | 0) | outOfQuality(text, (at + 12) | 0)) !== 0) break
  }
  while (at + 4 <= end && outOfQuality(text, at) === 0) at += 4
  while (at < end && text.getUint8(at) > 32 && text.getUint8(at) < 127) at++
  return at
}

/** Copies a word, which ends at a space or a control character. */
export function copyWord(text: DataView, at: number, end: number, target: DataView, to: number): number {
  for (const last = end - 4; at <= last; at += 4, to += 4) {
    const word = text.getInt32(at, true)
    if (anyBelow(word, 0x21212121) !== 0) break
    target.setInt32(to, word, true)
  }
  for (; at < end && text.getUint8(at) > 32; at++, to++) target.setUint8(to, text.getUint8(at))
  return at
}

/** The next CR or LF. */
export function lineEnd(text: DataView, at: number, end: number): number {
  for (const last = end - 4; at <= last; at += 4) {
    if (anyBelow(text.getInt32(at, true), 0x0e0e0e0e) !== 0) break
  }
  while (at < end && text.getUint8(at) !== 10 && text.getUint8(at) !== 13) at++
  return at
}
