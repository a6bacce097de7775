/** A thread's large buffer. Its tasks hand it on, since fresh memory costs more to touch than to fill. */
let kept: WeakRef<Int32Array> | undefined

/** At least so many words, of which nothing is kept from one call to the next. */
export function workspace(words: number): Int32Array {
  const found = kept?.deref()
  if (found && found.length >= words) return found
  const memory = new Int32Array(Math.max(words, 2 * (found?.length ?? 0)))
  kept = new WeakRef(memory)
  return memory
}
