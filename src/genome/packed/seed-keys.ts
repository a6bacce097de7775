import { Column, withRoom } from '../../codec/column.js'
import type { Minimizers } from '../sequence/minimizers.js'

/** Makes the keys of a read's seeds, and lists those that are to be looked up. */
export class SeedKeys {
  readonly column = new Column()
  /** For each seed that was read: the two words of its key, and 1 if that is the reverse complement of the read's. */
  words: Int32Array = new Int32Array(0)
  flips: Int32Array = new Int32Array(0)
  /** The seed of each key that is listed. */
  asked: Int32Array = new Int32Array(0)

  constructor(private readonly seeds: Minimizers) {}

  /** Empties the list, and makes room for all the seeds so far. */
  begin(): void {
    const { count, mers } = this.seeds
    this.column.clear()
    if (count <= this.flips.length) return
    this.flips = withRoom(this.flips, count)
    const room = this.flips.length
    this.words = withRoom(this.words, 2 * room)
    this.asked = withRoom(this.asked, room)
    this.column.reserve(room, room * mers.keyBytes)
  }

  read(seed: number): void {
    const { mers, offsets } = this.seeds
    const origin = mers.originOf(offsets[seed])
    this.flips[seed] = mers.strandOf(origin)
    this.words[2 * seed] = mers.keyWord(origin, 0)
    this.words[2 * seed + 1] = mers.keyWords > 1 ? mers.keyWord(origin, 1) : 0
  }

  /** Whether a listed key is that of a seed. */
  isOf(key: number, seed: number): boolean {
    const { words } = this
    const other = this.asked[key]
    return words[2 * other] === words[2 * seed] && words[2 * other + 1] === words[2 * seed + 1]
  }

  list(seed: number): void {
    const { column, words } = this
    const { data, count } = column
    data.view.setInt32(data.length, words[2 * seed])
    data.view.setInt32(data.length + 4, words[2 * seed + 1])
    this.asked[count] = seed
    column.starts[(column.count = count + 1)] = data.length += this.seeds.mers.keyBytes
  }
}
