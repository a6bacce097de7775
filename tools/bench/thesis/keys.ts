export const K = 16
/** The thesis reads a k-mer as a number in base 4, phi, with these digits. */
const DIGITS = 'ACTG'

/** Phi of the first `count` distinct forward 16-mers, in the order they appear. */
export function distinctKmers(bases: string, count: number): Uint32Array {
  const seen = new Uint8Array(4 ** K / 8)
  const keys = new Uint32Array(count)
  for (let i = 0, phi = 0, run = 0, found = 0; found < count; i++) {
    if (i === bases.length) throw new Error(`The sequence has only ${found} distinct ${K}-mers`)
    const digit = DIGITS.indexOf(bases[i])
    run = digit < 0 ? 0 : run + 1
    phi = ((phi << 2) | (digit & 3)) >>> 0
    if (run < K || seen[phi >>> 3] & (1 << (phi & 7))) continue
    seen[phi >>> 3] |= 1 << (phi & 7)
    keys[found++] = phi
  }
  return keys
}

/** The indexes of the keys, from the least key to the greatest. */
export function sortedOrder(keys: Uint32Array): Uint32Array {
  const pairs = new BigUint64Array(keys.length).map((_, i) => (BigInt(keys[i]) << 32n) | BigInt(i)).sort()
  return new Uint32Array(keys.length).map((_, rank) => Number(pairs[rank] & 0xffffffffn))
}
