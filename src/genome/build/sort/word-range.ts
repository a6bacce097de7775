// Shards are cut within a key's first word, so that one comparison says which shard a window belongs to.
import { ByteBuffer, wordAt } from '../../../codec/bytes.js'
import type { KeyRange } from '../../../engine/index.js'
import type { Strands } from '../../sequence/strands.js'
import { copyRecord } from './distribute.js'

/** The keys whose first word, unsigned, is at least `from` and below `to`. */
export interface WordRange {
  from: number
  to: number
}

/** The lowest k-mer's key that shares its first bases with `word`. */
export function keyOfWord(word: number, { k, keyBytes }: Strands): Uint8Array {
  const key = Buffer.alloc(Math.max(4, keyBytes))
  key.writeInt32BE(k < 16 ? word & ~(-1 >>> (2 * k)) : word | 0)
  return new Uint8Array(key.subarray(0, keyBytes))
}

export function wordRangeOf({ from, to }: KeyRange): WordRange {
  const wordOf = (key: Uint8Array): number => wordAt(ByteBuffer.from(key).view, 0, key.length) >>> 0
  return { from: from ? wordOf(from) : 0, to: to ? wordOf(to) : 2 ** 32 }
}

/** Drops, from a range of words, the records whose keys are outside `range`. Returns where the rest then end. */
export function keepInRange(kmers: Int32Array, from: number, to: number, stride: number, range: WordRange): number {
  let end = from
  for (let at = from; at < to; at += stride) {
    const word = kmers[at] >>> 0
    copyRecord(kmers, at, kmers, end, stride)
    end += stride * (+(word >= range.from) & +(word < range.to))
  }
  return end
}
