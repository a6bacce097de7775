import { statSync } from 'node:fs'
import type { SequenceBlock } from './block.js'
import { type ReadOptions, readSequences, type SequenceSource } from './read-sequences.js'
import { Strands } from './strands.js'

/** What a worker needs of a block to find its windows, each of which belongs to the block in which it ends. */
export interface Chunk {
  /** The last k - 1 codes of the block before, if a sequence goes on from it. */
  overlap: Uint8Array
  codes: Uint8Array
  starts: Int32Array
}

/** Reads a source in blocks of bounded size, however long its sequences are. */
export async function* readChunks(
  source: SequenceSource,
  k: number,
  options: ReadOptions,
): AsyncGenerator<{ block: SequenceBlock; chunk: Chunk }> {
  let overlap = new Uint8Array(0)
  for await (const block of readSequences(source, { ...options, splitRecords: true })) {
    const { codes, starts } = block
    const chunk = { overlap, codes, starts }
    const tail = Buffer.concat([overlap, codes.subarray(Math.max(0, codes.length - k))])
    overlap = new Uint8Array(block.unfinished ? tail.subarray(Math.max(0, tail.length - k + 1)) : [])
    yield { block, chunk }
  }
}

let strands: Strands | undefined

/** This thread's scanner for chunks, whose buffers are worth keeping. */
export function keptStrands(k: number, canonical: boolean): Strands {
  return (strands = strands?.k === k && strands.canonical === canonical ? strands : new Strands(k, canonical))
}

let joined = Buffer.alloc(0)

/** The overlap and then the codes, valid until the next call on this thread. */
export function joinedCodes({ overlap, codes }: Chunk): Uint8Array {
  if (overlap.length === 0) return codes
  const length = overlap.length + codes.length
  if (joined.length < length) joined = Buffer.allocUnsafeSlow(length + 256)
  joined.set(overlap)
  Buffer.from(codes.buffer, codes.byteOffset, codes.length).copy(joined, overlap.length)
  return new Uint8Array(joined.buffer, 0, length)
}

/** The bytes of a file, or Infinity where they cannot be known beforehand. */
export function sizeOf(source: SequenceSource): number {
  try {
    const stats = typeof source === 'string' && source !== '-' ? statSync(source) : undefined
    return stats?.isFile() ? stats.size : Infinity
  } catch {
    // Reading it will say what is wrong.
    return Infinity
  }
}
