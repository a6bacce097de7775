import type { ByteBuffer } from '../../codec/bytes.js'
import { withRoom } from '../../codec/column.js'

export const MAX_K = 255
export const HEAD_BITS = 16
export const BASES_PER_WORD = 16
/** So many bases make a small integer. */
const ROLLED_BASES = 15
/** The bits that bases use in a word of four codes. */
const CODE_BITS = 0x03030303

/** The code of each UTF-16 unit that is a base. Any other has a bit above those of the codes. */
const TEXT_CODES = new Uint8Array(1 << 16).fill(4)
for (const [code, letters] of ['Aa', 'Cc', 'Gg', 'TtUu'].entries()) {
  for (const letter of letters) TEXT_CODES[letter.charCodeAt(0)] = code
}

/**
 * A sequence and then its reverse complement, packed two bits a base with the first base highest. A k-mer on either
 * strand is then just an offset, its origin, and its words are two shifts away whatever k is.
 *
 * A k-mer's key is those words, big-endian, cut to whole bytes and padded with zero bits.
 */
export class Strands {
  readonly keyWords: number
  readonly keyBytes: number
  /** After `loadCodes`, the origin of each window's key, in the order of the sequence. */
  origins: Int32Array = new Int32Array(0)
  private readonly lastWordMask: number
  private readonly headMask: number
  private words: Int32Array = new Int32Array(2 * Math.ceil(MAX_K / BASES_PER_WORD) + 1)
  /** The origin at which the reverse strand begins. */
  private middle = 0

  constructor(
    readonly k: number,
    readonly canonical: boolean,
  ) {
    this.keyWords = Math.ceil(k / BASES_PER_WORD)
    this.keyBytes = Math.ceil(k / 4)
    this.lastWordMask = -1 << (2 * (this.keyWords * BASES_PER_WORD - k))
    this.headMask = this.keyWords === 1 ? this.lastWordMask : -1
  }

  /** Loads up to `MAX_K` bases of text, for `originOf(0)`. Returns false if it has anything else. */
  loadText(text: string): boolean {
    const { words } = this
    const { length } = text
    let codes = 0
    let word = 0
    let at = 0
    for (; at + 4 <= length; at += 4) {
      const high = (TEXT_CODES[text.charCodeAt(at)] << 24) | (TEXT_CODES[text.charCodeAt(at + 1)] << 16)
      const four = high | (TEXT_CODES[text.charCodeAt(at + 2)] << 8) | TEXT_CODES[text.charCodeAt(at + 3)]
      codes |= four
      words[at >> 4] = word = (word << 8) | packFour(four)
    }
    for (; at < length; at++) {
      const code = TEXT_CODES[text.charCodeAt(at)]
      codes |= code
      word = (word << 2) | code
    }
    words[(length - 1) >> 4] = word << (-2 * length)
    if (this.canonical) this.addReverseStrand((length + BASES_PER_WORD - 1) >> 4)
    return (codes & ~CODE_BITS) === 0
  }

  /** Loads one code a base, where any above 3 breaks a window. Returns how many whole windows there are. */
  loadCodes(codes: Uint8Array, length: number): number {
    this.pack(new DataView(codes.buffer, codes.byteOffset), 0, length)
    return this.findWindows(codes, length)
  }

  /** Loads a range of codes without listing its windows. Returns false if it has a break, which packs as any base. */
  pack(codes: DataView, start: number, end: number): boolean {
    const count = (end - start + BASES_PER_WORD - 1) >> 4
    const words = (this.words = withRoom(this.words, 2 * count + 1))
    const whole = (end - start) >> 4
    let seen = 0
    for (let word = 0, at = start; word < whole; word++, at = (at + BASES_PER_WORD) | 0) {
      words[word] = packSixteen(codes, at)
      seen |= bitsOfSixteen(codes, at)
    }
    if (whole < count) words[whole] = 0
    for (let at = start + BASES_PER_WORD * whole, shift = 30; at < end; at++, shift -= 2) {
      seen |= codes.getUint8(at)
      words[whole] |= (codes.getUint8(at) & 3) << shift
    }
    this.addReverseStrand(count)
    return (seen & ~CODE_BITS) === 0
  }

  /** Loads bases that are packed as in a key. Three more bytes must be readable after them. */
  loadPacked(packed: DataView, start: number, bases: number): void {
    const count = (bases + BASES_PER_WORD - 1) >> 4
    const words = (this.words = withRoom(this.words, 2 * count + 1))
    for (let word = 0; word < count; word++) words[word] = packed.getInt32(start + 4 * word)
    this.addReverseStrand(count)
  }

  /** Looks at the bases that another has loaded, for windows of another length, until that loads others. */
  share(other: Strands): void {
    this.words = other.words
    this.middle = other.middle
  }

  /** The 16 bases from an origin. */
  wordAt(origin: number): number {
    const at = origin >> 4
    const shift = (origin & 15) << 1
    return (this.words[at] << shift) | ((this.words[at + 1] >>> 1) >>> (31 - shift))
  }

  /** Lists the first `HEAD_BITS` bits of the key of each window from `from` up to `to`. */
  headsOf(from: number, to: number, heads: Int32Array): void {
    const mask = this.headMask >>> (32 - HEAD_BITS)
    const mayFlip = this.canonical ? -1 : 0
    for (let window = from; window < to;) {
      // One word of each strand has the heads of several windows.
      let forward = this.wordAt(window)
      let reverse = this.wordAt(this.opposite(window) - HEAD_BITS / 2)
      for (const end = Math.min(to, window + HEAD_BITS / 2); window < end; window++, forward <<= 2, reverse >>>= 2) {
        const head = (forward >>> (32 - HEAD_BITS)) & mask
        const lead = (reverse & mask) - head
        heads[window - from] = head + (lead & (lead >> 31) & mayFlip)
      }
    }
  }

  /** Whether the window reads the same on both strands. */
  isPalindrome(offset: number): boolean {
    return this.isRepeated(offset, this.opposite(offset))
  }

  /** Whether the windows at two origins have the same bases. */
  isRepeated(origin: number, other: number): boolean {
    for (let i = 0; i < this.keyWords; i++) if (this.keyWord(origin, i) !== this.keyWord(other, i)) return false
    return true
  }

  /** The origin of the key of the window at `offset`: the lesser strand if keys are canonical. */
  originOf(offset: number): number {
    if (!this.canonical) return offset
    const opposite = this.opposite(offset)
    // The first bases nearly always settle it. It is a coin toss, so that is done by arithmetic and not by a branch.
    const lead = ((this.wordAt(opposite) & this.headMask) >>> 2) - ((this.wordAt(offset) & this.headMask) >>> 2)
    return lead === 0 ? this.lesserOf(offset, opposite) : (offset + ((opposite - offset) & (lead >> 31))) | 0
  }

  /** The origin of the same window on the other strand. */
  opposite(origin: number): number {
    return 2 * this.middle - this.k - origin
  }

  /** 1 if the origin is on the reverse strand, and otherwise 0. */
  strandOf(origin: number): number {
    return (this.middle - 1 - origin) >>> 31
  }

  /** Where the window lies in the sequence. */
  offsetOf(origin: number): number {
    return origin + (this.opposite(origin) - origin) * this.strandOf(origin)
  }

  keyWord(origin: number, index: number): number {
    const word = this.wordAt(origin + BASES_PER_WORD * index)
    return index === this.keyWords - 1 ? word & this.lastWordMask : word
  }

  writeKey(origin: number, out: ByteBuffer): void {
    out.reserve(this.keyBytes)
    const { view, length } = out
    for (let i = 0; i < this.keyWords; i++) view.setInt32(length + 4 * i, this.keyWord(origin, i))
    out.length = length + this.keyBytes
  }

  private lesserOf(origin: number, other: number): number {
    for (let i = 0; i < this.keyWords; i++) {
      const lead = (this.keyWord(other, i) >>> 0) - (this.keyWord(origin, i) >>> 0)
      if (lead !== 0) return lead < 0 ? other : origin
    }
    return origin
  }

  private addReverseStrand(count: number): void {
    const { words } = this
    for (let i = 0; i < count; i++) words[2 * count - 1 - i] = reverseComplement(words[i])
    this.middle = count * BASES_PER_WORD
  }

  /** The first bases of both strands roll along with the window, and nearly always settle which is the lesser. */
  private findWindows(codes: Uint8Array, length: number): number {
    const origins = (this.origins = withRoom(this.origins, length))
    const { k } = this
    const span = Math.min(k, ROLLED_BASES)
    const mask = (1 << (2 * span)) - 1
    const mayFlip = this.canonical ? -1 : 0
    const firstOpposite = this.opposite(0)
    let count = 0
    for (let last = 0, firstWhole = 0, forward = 0, reverse = 0; last < length; last++) {
      const code = codes[last]
      const offset = last + 1 - k
      if (code > 3) firstWhole = last + 1
      if (offset + span > 0) forward = ((forward << 2) | (codes[offset + span - 1] & 3)) & mask
      reverse = (reverse >> 2) | ((~code & 3) << (2 * span - 2))
      if (offset < firstWhole) continue
      const lead = reverse - forward
      const flip = (lead >> 31) & mayFlip
      origins[count++] = lead === 0 ? this.originOf(offset) : offset + ((firstOpposite - 2 * offset) & flip)
    }
    return count
  }
}

/** The product has each code shifted to its place in the top byte, and no two of its terms overlap. */
export const packFour = (codes: number): number => Math.imul(codes & CODE_BITS, 0x01041040) >>> 24

export const packSixteen = (codes: DataView, at: number): number =>
  (packFour(codes.getInt32(at)) << 24) |
  (packFour(codes.getInt32((at + 4) | 0)) << 16) |
  (packFour(codes.getInt32((at + 8) | 0)) << 8) |
  packFour(codes.getInt32((at + 12) | 0))

/** Each byte has the bits of four of the codes. */
export const bitsOfSixteen = (codes: DataView, at: number): number =>
  codes.getInt32(at) | codes.getInt32((at + 4) | 0) | codes.getInt32((at + 8) | 0) | codes.getInt32((at + 12) | 0)

function reverseComplement(word: number): number {
  word = ((word & 0x33333333) << 2) | ((word >>> 2) & 0x33333333)
  word = ((word & 0x0f0f0f0f) << 4) | ((word >>> 4) & 0x0f0f0f0f)
  word = ((word & 0x00ff00ff) << 8) | ((word >>> 8) & 0x00ff00ff)
  return ~((word << 16) | (word >>> 16))
}

/** The four letters of each byte of a key, as a little-endian word. */
const LETTERS = Int32Array.from({ length: 256 }, (_, byte) =>
  [0, 2, 4, 6].reduce((word, shift) => (word << 8) | 'ACGT'.charCodeAt((byte >> shift) & 3), 0),
)

/** Appends the k letters of the key at `start` of `key`. */
export function spellKey(key: Uint8Array, start: number, k: number, out: ByteBuffer): void {
  out.reserve(k)
  const { view, length } = out
  for (let at = length; at < length + k; at += 4) view.setInt32(at, LETTERS[key[start++]], true)
  out.length = length + k
}
