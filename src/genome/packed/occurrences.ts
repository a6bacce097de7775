import { APPEND, type Parts } from '../../engine/index.js'
import { appendPosition } from '../index/positions.js'
import type { MatchSink } from './seed-matcher.js'

const HEAVY = -1

/** Gathers the occurrences of some k-mers, each in the order of their coordinates, to be taken one k-mer after another. */
export class Occurrences implements MatchSink {
  private count = 0
  private taken = 0
  private readonly windows: number[] = []
  private readonly positions: number[] = []
  /** Each is twice the class's id, and one more where the k-mer reads backwards; or `HEAVY`. */
  private readonly notes: number[] = []

  clear(): void {
    this.count = this.taken = 0
  }

  match(window: number, _to: number, position: number, backwards: boolean, classId: number): void {
    this.insert(window, position, 2 * classId + +backwards)
  }

  heavy(window: number): void {
    this.insert(window, -1, HEAVY)
  }

  /** Makes parts of the next k-mer's occurrences. Returns whether it may have more in the heavy keyspace. */
  take(window: number, parts: Parts): boolean {
    const { windows, positions, notes, count } = this
    let isHeavy = false
    parts.clear()
    for (let i = this.taken; i < count && windows[i] === window; this.taken = ++i) {
      if (notes[i] === HEAVY) {
        isHeavy = true
        continue
      }
      const classId = notes[i] >> 1
      appendPosition(parts.values.data, positions[i], (notes[i] & 1) === 1)
      if (i + 1 === count || windows[i + 1] !== window || notes[i + 1] >> 1 !== classId) parts.endPart(APPEND + classId)
    }
    return isHeavy
  }

  /** A k-mer's come by the places of its seed, so are all but in order. */
  private insert(window: number, position: number, note: number): void {
    const { windows, positions, notes } = this
    let at = this.count++
    windows[at] = window
    for (; at > 0 && windows[at - 1] === window && positions[at - 1] > position; at--) {
      positions[at] = positions[at - 1]
      notes[at] = notes[at - 1]
    }
    positions[at] = position
    notes[at] = note
  }
}
