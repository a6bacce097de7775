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
    const ids: number[] = []
    this.listIds(ids)
    return ids
  }

  /** The same, over the start of a list that can be used again. Returns how many there are. */
  listIds(ids: number[]): number {
    const { words, used, usedCount } = this
    let count = 0
    this.sortPlaces()
    for (let i = 0; i < usedCount; i++) count = listWord(used[i], words[used[i]], ids, count)
    return count
  }

  /** Equal for equal sets, on any thread. */
  key(): string {
    const { words, used, usedCount } = this
    const pairs = new Int32Array(2 * usedCount)
    this.sortPlaces()
    for (let i = 0; i < usedCount; i++) {
      pairs[2 * i] = used[i]
      pairs[2 * i + 1] = words[used[i]]
    }
    return Buffer.from(pairs.buffer).toString('latin1')
  }

  /** They are mostly in order already, and the native sort is slow to call. */
  private sortPlaces(): void {
    const { used, usedCount } = this
    for (let i = 1; i < usedCount; i++) if (used[i - 1] > used[i]) return void used.subarray(0, usedCount).sort()
  }
}

/** The place and the bits of each word of the set that has this `key`. */
export function wordsOfKey(key: string): Int32Array {
  const words = new Int32Array(key.length / 4)
  Buffer.from(words.buffer).write(key, 'latin1')
  return words
}

export function idsOfKey(key: string): number[] {
  const pairs = wordsOfKey(key)
  const ids: number[] = []
  for (let at = 0; at < pairs.length; at += 2) listWord(pairs[at], pairs[at + 1], ids, ids.length)
  return ids
}

/** Writes the ids of one word from `count` on, and returns the new count. */
function listWord(place: number, bits: number, ids: number[], count: number): number {
  for (; bits !== 0; bits &= bits - 1) ids[count++] = 32 * place + lowestBit(bits)
  return count
}

export function lowestBit(bits: number): number {
  return 31 - Math.clz32(bits & -bits)
}

function countBits(bits: number): number {
  const pairs = bits - ((bits >>> 1) & 0x55555555)
  const fours = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)
  return Math.imul((fours + (fours >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24
}
