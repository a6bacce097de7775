// How the peers store k-mers: two bits a base in an 8-byte key, and four bytes a position.
export const K = 31
export const KEY_BYTES = 8

const BASES = 'ACGT'
const CODES = Uint8Array.from({ length: 128 }, (_, letter) => Math.max(0, BASES.indexOf(String.fromCharCode(letter))))
const LETTERS = Buffer.from(BASES)
const spelling = Buffer.alloc(K)

export function packKmer(kmer: string, target: Buffer, start: number): Buffer {
  let high = 0
  let low = 0
  for (let i = 0; i < 16; i++) high = (high << 2) | CODES[kmer.charCodeAt(i)]
  for (let i = 16; i < K; i++) low = (low << 2) | CODES[kmer.charCodeAt(i)]
  target.writeInt32BE(high, start)
  target.writeInt32BE(low << 2, start + 4)
  return target
}

export function unpackKmer(source: Buffer, start: number): string {
  for (let i = 0; i < K; i++) spelling[i] = LETTERS[(source[start + (i >> 2)] >> (6 - 2 * (i & 3))) & 3]
  return spelling.toString('latin1')
}

export function packPositions(positions: number[]): Buffer {
  const bytes = Buffer.allocUnsafe(4 * positions.length)
  for (let i = 0; i < positions.length; i++) bytes.writeUInt32LE(positions[i], 4 * i)
  return bytes
}

export function unpackPositions(bytes: Buffer): number[] {
  const positions = new Array<number>(bytes.length >> 2)
  for (let i = 0; i < positions.length; i++) positions[i] = bytes.readUInt32LE(4 * i)
  return positions
}
