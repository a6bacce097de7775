import { withRoom } from '../../codec/column.js'

let kept: WeakRef<Int32Array> | undefined

/** This thread's buffer for records. Both passes use it, since fresh memory costs more to touch than to fill. */
export function recordBuffer(words: number): Int32Array {
  const buffer = withRoom(kept?.deref() ?? new Int32Array(0), words)
  kept = new WeakRef(buffer)
  return buffer
}
