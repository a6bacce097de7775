import { withRoom } from '../../codec/column.js'
import { mix } from '../../codec/hash.js'
import type { ClassSet } from './class-set.js'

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
