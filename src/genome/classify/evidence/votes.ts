import { ClassSet } from '../class-set.js'

const MAX_PLANES = 32

/** A counter for each class, kept as planes of bits so that one operation adds a vote for 32 classes. */
export class Votes {
  /** Bit `n` of the counters of a word of classes is at `MAX_PLANES * place + n`. */
  private readonly planes: Int32Array
  /** Has the first id of each word that got a vote. */
  private readonly voted: ClassSet
  private ballots = 0

  constructor(limit: number) {
    this.voted = new ClassSet(limit)
    this.planes = new Int32Array(MAX_PLANES * this.voted.words.length)
  }

  add({ words, used, usedCount }: ClassSet): void {
    for (let i = 0; i < usedCount; i++) this.addWord(used[i], words[used[i]])
    this.ballots++
  }

  /** Writes the classes with the most votes to `leaders`, and returns how many each has. The count then starts anew. */
  takeLeaders(leaders: ClassSet): number {
    const { planes, voted } = this
    const top = 31 - Math.clz32(this.ballots)
    let most = 0
    leaders.clear()
    for (let i = 0; i < voted.usedCount; i++) {
      const first = MAX_PLANES * voted.used[i]
      let ahead = -1
      let votes = 0
      for (let plane = top; plane >= 0; plane--) {
        const having = ahead & planes[first + plane]
        planes[first + plane] = 0
        if (having === 0) continue
        ahead = having
        votes |= 1 << plane
      }
      if (votes > most) leaders.clear()
      most = Math.max(most, votes)
      if (votes === most) leaders.addWord(voted.used[i], ahead)
    }
    voted.clear()
    this.ballots = 0
    return most
  }

  private addWord(place: number, bits: number): void {
    const { planes } = this
    this.voted.add(32 * place)
    for (let at = MAX_PLANES * place, carry = bits; carry !== 0; at++) {
      const before = planes[at]
      planes[at] = before ^ carry
      carry &= before
    }
  }
}
