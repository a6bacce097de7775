import { BASES_PER_WORD, type Strands } from '../../sequence/strands.js'

/**
 * Writes, from `at`, the key of each window from `from` up to `to`, and after each the word `tail`. If that `isEntry`, it
 * is the first window's, and each gets its own position and strand. Returns where the records then end.
 */
export function writeKmers(
  strands: Strands,
  from: number,
  to: number,
  tail: number,
  isEntry: boolean,
  kmers: Int32Array,
  at: number,
): number {
  const { k, keyWords } = strands
  const firstMask = k < BASES_PER_WORD ? ~(-1 >>> (k << 1)) : -1
  const secondMask = k < 2 * BASES_PER_WORD ? ~(-1 >>> (k << 1)) : -1
  const second = keyWords > 1 ? BASES_PER_WORD : 0
  const mayFlip = strands.canonical ? -1 : 0
  const strandBit = isEntry ? 1 : 0
  for (let start = from; start < to; start += BASES_PER_WORD) {
    // The first two words of both strands roll along, each fed by the word that comes next on it.
    const opposite = strands.opposite(start)
    let forward = strands.wordAt(start)
    let forwardNext = strands.wordAt(start + BASES_PER_WORD)
    let ahead = strands.wordAt(start + 2 * BASES_PER_WORD)
    let reverse = strands.wordAt(opposite)
    let reverseNext = strands.wordAt(opposite + second)
    let behind = strands.wordAt(opposite - BASES_PER_WORD)
    const end = to < start + BASES_PER_WORD ? to : start + BASES_PER_WORD
    for (let window = start; window < end; window++, at = (at + keyWords + 1) | 0) {
      const own = forward & firstMask
      const other = reverse & firstMask
      const flip =
        own === other ? 0 - strands.strandOf(strands.originOf(window)) : (0 - +(other >>> 0 < own >>> 0)) & mayFlip
      kmers[at] = own ^ ((own ^ other) & flip)
      kmers[(at + 1) | 0] = (forwardNext ^ ((forwardNext ^ reverseNext) & flip)) & secondMask
      for (let word = 2; word < keyWords; word++)
        kmers[at + word] = strands.keyWord(window + ((strands.opposite(window) - window) & flip), word)
      kmers[(at + keyWords) | 0] = tail | (flip & strandBit)
      tail = (tail + (strandBit << 1)) | 0
      forward = (forward << 2) | (forwardNext >>> 30)
      forwardNext = (forwardNext << 2) | (ahead >>> 30)
      ahead <<= 2
      reverseNext = (reverseNext >>> 2) | (reverse << 30)
      reverse = (reverse >>> 2) | (behind << 30)
      behind >>= 2
    }
  }
  return at
}
