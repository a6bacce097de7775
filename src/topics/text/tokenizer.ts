import { ByteBuffer } from '../../codec/bytes.js'
import { withRoom } from '../../codec/column.js'
import { hashBytes } from '../../codec/hash.js'
import { Bag } from './bag.js'
import type { Language } from './language.js'
import { isCode, MAX_WORD_LENGTH, prepare } from './prepare.js'
import { NO_TERM, Vocabulary } from './vocabulary.js'
import { MISSING, WordTable } from './word-table.js'

const WINDOW_BYTES = 4096

/** Keeps the cache within 16 MB however many different words a stream brings. */
const MAX_CACHED_CHUNKS = 600_000

/** Chunks up to this long are their own key in the cache; longer ones are hashed. */
const KEY_BYTES = 12

// What a byte can be. A chunk is a run of any of these; only those with a `SPECIAL` need all the work of `prepare`.
const LETTER = 1
const DIGIT = 2
const SPECIAL = 4
const KINDS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte)
  if (byte >= 0x80 || "'+#".includes(character)) return SPECIAL
  return /[a-z]/i.test(character) ? LETTER : /\d/.test(character) ? DIGIT : 0
})
const IN_CHUNK = KINDS.map((kind) => +(kind !== 0))

/** At `4 * length + word`: the bytes of that word of a key that a chunk of that length fills. */
const KEY_MASKS = Int32Array.from({ length: 4 * (KEY_BYTES + 1) }, (_, at) => {
  const bytes = (at >> 2) - 4 * (at & 3)
  return bytes >= 4 ? -1 : ~(-1 << (8 * Math.max(0, bytes)))
})

/**
 * Turns UTF-8 text into a bag of words, with the same result as `prepare`.
 *
 * It cuts the bytes into chunks at ASCII spaces and punctuation, and prepares each different chunk only once. Finding
 * the chunks, looking them up and counting them hardly branch on the text, so the processor runs many words ahead.
 */
export class Tokenizer {
  readonly vocabulary = new Vocabulary()
  /** A chunk's one term plus 1, or else the negated place in `lists` of its number of terms, which they follow. */
  private readonly cache = new WordTable()
  private lists = [0]
  private readonly bag = new Bag()
  /** By term, for the text being read. `NO_TERM` starts above zero, so it never enters the bag. */
  private occurrences: Int32Array = new Int32Array(1024)
  /** Where chunks start and end, alternately. */
  private readonly edges = new Int32Array(WINDOW_BYTES + 3)
  private readonly hash = new Int32Array(2)
  private readonly scratch = new ByteBuffer()

  constructor(readonly language: Language) {}

  /** The bag is overwritten by the next call. */
  readText(text: string): Bag {
    const { scratch } = this
    scratch.length = 0
    scratch.appendText(text)
    return this.read(scratch, 0, scratch.length)
  }

  read(text: ByteBuffer, start: number, end: number): Bag {
    const { bag, edges } = this
    bag.size = 0
    this.occurrences[NO_TERM] = 1
    for (let open = 0; start < end; start += WINDOW_BYTES) {
      const last = start + WINDOW_BYTES >= end
      let found = findEdges(text.bytes, start, last ? end : start + WINDOW_BYTES, edges, open)
      if (last) edges[found++] = end
      this.countChunks(text, found >> 1)
      open = found & 1
      if (open === 1) edges[0] = edges[found - 1]
    }
    const { terms, counts, size } = bag
    const { occurrences } = this
    for (let i = 0; i < size; i++) {
      counts[i] = occurrences[terms[i]]
      occurrences[terms[i]] = 0
    }
    return bag
  }

  private countChunks(text: ByteBuffer, chunks: number): void {
    const { edges, cache, hash } = this
    const { view } = text
    this.bag.reserve(chunks + 1)
    for (let chunk = 0; chunk < chunks; chunk++) {
      const start = edges[2 * chunk]
      const end = edges[2 * chunk + 1]
      const length = end - start
      let a: number, b: number, c: number
      if (length <= KEY_BYTES) {
        a = lowerCase(view.getInt32(start, true)) & KEY_MASKS[4 * length]
        b = lowerCase(view.getInt32(start + 4, true)) & KEY_MASKS[4 * length + 1]
        // A buffer's slack does not reach to the third word of a short chunk at its end, so read the first again.
        c = lowerCase(view.getInt32(start + (8 & ((8 - length) >> 31)), true)) & KEY_MASKS[4 * length + 2]
      } else {
        hashBytes(view, start, end, hash, 0)
        a = 0
        b = hash[0]
        c = hash[1]
      }
      let entry = cache.get(a, b, c)
      if (entry === MISSING) cache.set(a, b, c, (entry = this.prepareChunk(text, start, end)))
      if (entry > 0) this.count(entry - 1)
      else this.countList(-entry, chunks - chunk)
    }
  }

  private count(term: number): void {
    const { bag, occurrences } = this
    bag.terms[bag.size] = term
    bag.size += +(occurrences[term]++ === 0)
  }

  private countList(at: number, chunksLeft: number): void {
    const { lists } = this
    this.bag.reserve(lists[at] + chunksLeft)
    for (let i = 1; i <= lists[at]; i++) this.count(lists[at + i])
  }

  private prepareChunk({ bytes }: ByteBuffer, start: number, end: number): number {
    if (this.cache.size + this.lists.length > MAX_CACHED_CHUNKS) {
      this.cache.clear()
      this.lists = [0]
    }
    let kinds = 0
    for (let at = start; at < end; at++) kinds |= KINDS[bytes[at]]
    if (kinds & SPECIAL) return this.entryOf(prepare(bytes.toString('utf8', start, end), this.language))
    if (kinds === DIGIT ? !isCode(end - start, this.language) : end - start > MAX_WORD_LENGTH) return 1 + NO_TERM
    const word = plainWord(bytes, start, end)
    return 1 + this.numberOf(kinds === DIGIT ? word : this.language.termOf(word))
  }

  private entryOf(terms: string[]): number {
    if (terms.length <= 1) return 1 + this.numberOf(terms.at(0))
    const place = this.lists.push(terms.length) - 1
    for (const term of terms) this.lists.push(this.numberOf(term))
    return -place
  }

  private numberOf(term: string | undefined): number {
    const number = term === undefined ? NO_TERM : this.vocabulary.numberOfText(term)
    this.occurrences = withRoom(this.occurrences, number + 1)
    return number
  }
}

/** An array of each length, to spread into `fromCharCode`: for a word, that is faster than a call into `Buffer`. */
const CODES = Array.from({ length: MAX_WORD_LENGTH + 1 }, (_, length) => Array.from({ length }, () => 0))

/** ASCII letters and digits, in lower case. */
function plainWord(bytes: Uint8Array, start: number, end: number): string {
  const codes = CODES[end - start]
  for (let i = 0; i < codes.length; i++) codes[i] = bytes[start + i] | 0x20
  return String.fromCharCode(...codes)
}

/** Adds to `edges`, which holds `found` (0 or 1) of them, and returns how many it then holds. */
function findEdges(bytes: Uint8Array, start: number, end: number, edges: Int32Array, found: number): number {
  let inside = found
  for (let at = start; at < end; at++) {
    const now = IN_CHUNK[bytes[at]]
    edges[found] = at
    found = (found + (now ^ inside)) | 0
    inside = now
  }
  return found
}

/** Sets the case bit of the ASCII bytes among four. Digits and the special ones have it already. */
function lowerCase(word: number): number {
  return word | ((~word & 0x80808080) >>> 2)
}
