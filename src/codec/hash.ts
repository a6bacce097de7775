/** Hashes a range of a `ByteBuffer`'s view to 64 bits, written to `out[at]` and `out[at + 1]`. Part of the format. */
export function hashBytes(view: DataView, start: number, end: number, out: Int32Array, at: number): void {
  let a = 0x243f6a88 ^ (end - start)
  let b = 0x13198a2e
  for (let i = start; i < end; i += 4) {
    let word = view.getInt32(i, true)
    if (end - i < 4) word &= ~(-1 << ((end - i) << 3))
    // Each step can be undone, so no two keys of one length up to eight bytes collide.
    a = Math.imul(a ^ word, 0x9e3779b1)
    a ^= a >>> 15
    b = Math.imul((b + a) | 0, 0x85ebca77)
    b ^= b >>> 13
    a = (a + (b << 7)) | 0
  }
  a = Math.imul(a ^ b, 0xc2b2ae3d)
  a ^= a >>> 16
  out[at] = a
  out[at + 1] = Math.imul((b + a) | 0, 0x27d4eb2f)
}

/** Spreads each bit of a word over all 32. No two words give the same result. */
export function mix(word: number): number {
  const spread = Math.imul(word ^ (word >>> 16), 0x85ebca6b)
  return Math.imul(spread ^ (spread >>> 13), 0xc2b2ae35)
}
