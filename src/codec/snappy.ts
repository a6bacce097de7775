import { createRequire } from 'node:module'
import type * as Snappy from 'snappy'

/** The library's own buffers are freed only when the event loop goes round, which it does not during a merge. */
const COPIED = { copyOutputData: true }

let loaded: typeof Snappy | undefined

/** Loading takes 6 ms, which a store with nothing compressed is spared. */
function snappy(): typeof Snappy {
  return (loaded ??= createRequire(import.meta.url)('snappy') as typeof Snappy)
}

export function compress(bytes: Uint8Array): Buffer {
  return snappy().compressSync(bytes, COPIED)
}

export function expand(compressed: Uint8Array): Buffer {
  return snappy().uncompressSync(compressed, COPIED) as Buffer
}
