import { withRoom } from '../../codec/column.js'
import { mix } from '../../codec/hash.js'

/** Class ids as bits. It lists the words in use, so that no operation grows with the classes of the store. */
export class ClassSet {
  readonly words: Int32Array
  /** The places of the first `usedCount` words that are not zero, in no order. */
  readonly used: Int32Array
  usedCount = 0

  /** Every id is below `limit`. */
  constructor(readonly limit: number) {
    this.words = new Int32Array(Math.ceil(limit / 32))
    this.used = new Int32Array(this.words.length)
  }

  get size(): number {
    let size = 0
    for (let i = 0; i < this.usedCount; i++) size += countBits(this.words[this.used[i]])
    return size
  }

  clear(): void {
    const { words, used, usedCount } = this
    for (let i = 0; i < usedCount; i++) words[used[i]] = 0
    this.usedCount = 0
  }

  has(id: number): boolean {
    return ((this.words[id >> 5] >> id) & 1) === 1
  }

  add(id: number): void {
    const word = this.words[id >> 5]
    if (word === 0) this.used[this.usedCount++] = id >> 5
    this.words[id >> 5] = word | (1 << id)
  }

  /** Fills a word that is empty. */
  addWord(place: number, bits: number): void {
    if (bits === 0) return
    this.used[this.usedCount++] = place
    this.words[place] = bits
  }

  meets(other: ClassSet): boolean {
    for (let i = 0; i < this.usedCount; i++)
      if ((this.words[this.used[i]] & other.words[this.used[i]]) !== 0) return true
    return false
  }

  isWithin(other: ClassSet): boolean {
    for (let i = 0; i < this.usedCount; i++)
      if ((this.words[this.used[i]] & ~other.words[this.used[i]]) !== 0) return false
    return true
  }

  copy({ words, used, usedCount }: ClassSet): void {
    this.clear()
    for (let i = 0; i < usedCount; i++) this.addWord(used[i], words[used[i]])
  }

  /** The least id. The set must not be empty. */
  get first(): number {
    let place = this.used[0]
    for (let i = 1; i < this.usedCount; i++) place = Math.min(place, this.used[i])
    return 32 * place + lowestBit(this.words[place])
  }

  /** In rising order. */
  ids(): number[] {
    return idsIn(this.sortedWords())
  }

  /** Equal for equal sets, on any thread. */
  key(): string {
    return Buffer.from(Int32Array.from(this.sortedWords()).buffer).toString('latin1')
  }

  /** The place and the bits of each word in use. */
  private sortedWords(): number[] {
    const pairs: number[] = []
    if (this.usedCount > 1) this.used.subarray(0, this.usedCount).sort()
    for (let i = 0; i < this.usedCount; i++) pairs.push(this.used[i], this.words[this.used[i]])
    return pairs
  }
}

/** The place and the bits of each word of the set that has this `key`. */
export function wordsOfKey(key: string): Int32Array {
  const words = new Int32Array(key.length / 4)
  Buffer.from(words.buffer).write(key, 'latin1')
  return words
}

export function idsOfKey(key: string): number[] {
  return idsIn(wordsOfKey(key))
}

function idsIn(pairs: ArrayLike<number>): number[] {
  const ids: number[] = []
  for (let at = 0; at < pairs.length; at += 2) {
    for (let bits = pairs[at + 1]; bits !== 0; bits &= bits - 1) ids.push(32 * pairs[at] + lowestBit(bits))
  }
  return ids
}

/** Keeps one copy of each set that it is shown, and names it by a number above zero. */
export class SetTable {
  /** At a set's number: how many words it has, and then the place and the bits of each. */
  pool: Int32Array = new Int32Array(64)
  private length = 1
  private readonly byHash = new Map<number, number>()

  /** About what it takes. */
  get bytes(): number {
    return 8 * this.length + 48 * this.byHash.size
  }

  get contents(): Int32Array {
    return this.pool.subarray(0, this.length)
  }

  clear(): void {
    this.length = 1
    this.byHash.clear()
  }

  numberOf(set: ClassSet): number {
    const { words, used, usedCount } = set
    let hash = 0
    for (let i = 0; i < usedCount; i++) hash = (hash + mix(words[used[i]] ^ mix(used[i]))) | 0
    for (hash >>= 2; ; hash++) {
      const number = this.byHash.get(hash)
      if (number === undefined) break
      if (this.equals(number, set)) return number
    }
    const number = this.length
    const pool = (this.pool = withRoom(this.pool, number + 1 + 2 * usedCount))
    pool[this.length++] = usedCount
    for (let i = 0; i < usedCount; i++) {
      pool[this.length++] = used[i]
      pool[this.length++] = words[used[i]]
    }
    this.byHash.set(hash, number)
    return number
  }

  /** The place in `pool` after a set. */
  endOf(number: number): number {
    return number + 1 + 2 * this.pool[number]
  }

  meets(number: number, { words }: ClassSet): boolean {
    const { pool } = this
    for (let at = number + 1, end = this.endOf(number); at < end; at += 2) {
      if ((words[pool[at]] & pool[at + 1]) !== 0) return true
    }
    return false
  }

  /** Writes to `out` a set's classes, or those that are also in `within`. */
  copyTo(out: ClassSet, number: number, within?: ClassSet): void {
    const { pool } = this
    out.clear()
    for (let at = number + 1, end = this.endOf(number); at < end; at += 2) {
      out.addWord(pool[at], pool[at + 1] & (within?.words[pool[at]] ?? -1))
    }
  }

  private equals(number: number, { words, usedCount }: ClassSet): boolean {
    const { pool } = this
    for (let at = number + 1, end = this.endOf(number); at < end; at += 2) {
      if (words[pool[at]] !== pool[at + 1]) return false
    }
    return pool[number] === usedCount
  }
}

export function lowestBit(bits: number): number {
  return 31 - Math.clz32(bits & -bits)
}

function countBits(bits: number): number {
  const pairs = bits - ((bits >>> 1) & 0x55555555)
  const fours = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24
}
