// The ways of giving a 16-mer a bucket that the thesis suite compares.
import { fitCounted } from '../../../src/models/counted.js'
import { seededRandom } from '../../../src/models/random.js'
import { FEATURE_BITS } from '../../../src/models/root.js'
import { useBackend } from '../../../src/models/training/backend.js'
import { trainRmi } from '../../../src/models/training/rmi.js'
import { K } from './keys.js'

const SEED = 2018
const PRIME = 2 ** 31 - 1
const LEAF_ROWS = 128

/**
 * `hash` does the work, once for all table sizes; `bucket` then scales its result to one of them. Each `hash` has a
 * loop of its own, because a call for each key would cost more than the faster ones do.
 */
export interface Addressing {
  name: string
  hash: (keys: Uint32Array, hashes: Float64Array) => void
  bucket: (hash: number, buckets: number) => number
}

const modulo: Addressing['bucket'] = (hash, buckets) => hash % buckets
const scaled: Addressing['bucket'] = (cdf, buckets) => Math.min(buckets - 1, Math.floor(cdf * buckets))
const featureOf = (key: number): number => key >>> (2 * K - FEATURE_BITS)

export const phi: Addressing = { name: 'phi mod M', hash: (keys, hashes) => hashes.set(keys), bucket: modulo }

/** Carter and Wegman's family, over the key's two halves so that every product is exact. */
export function universal(): Addressing {
  const [a, b, c] = Array.from({ length: 3 }, seededRandom(SEED)).map((share) => Math.floor(share * PRIME))
  const hash: Addressing['hash'] = (keys, hashes) => {
    for (let i = 0; i < keys.length; i++) hashes[i] = (a * (keys[i] >>> 16) + b * (keys[i] & 0xffff) + c) % PRIME
  }
  return { name: 'universal hash', hash, bucket: modulo }
}

export async function thesisModel(keys: Uint32Array): Promise<Addressing> {
  await useBackend('wasm')
  const rmi = await trainRmi(keys, K, { random: seededRandom(SEED), onStep: () => {} })
  const hash: Addressing['hash'] = (keys, hashes) => {
    for (let i = 0; i < keys.length; i++) hashes[i] = rmi.cdf(keys[i])
  }
  return { name: "the thesis's model", hash, bucket: scaled }
}

/** A table's counted root alone, and then with its second stage: the key's leaf, and a straight line across the leaf. */
export function storeModels(keys: Uint32Array): Addressing[] {
  const sorted = keys.toSorted()
  const leaves = Math.ceil(keys.length / LEAF_ROWS)
  const bounds = new Uint32Array(leaves + 1).map((_, leaf) => sorted[leaf * LEAF_ROWS] ?? 4 ** K - 1)
  const fences = Int32Array.from(bounds.subarray(0, leaves), featureOf)
  const root = fitCounted(fences)
  const throughLeaf = (key: number): number => {
    let next = Math.floor(root.cdf(featureOf(key)) * leaves)
    while (next > 0 && bounds[next - 1] > key) next--
    while (next < leaves && bounds[next] <= key) next++
    if (next === 0) return 0
    return (next - 1 + (key - bounds[next - 1]) / (bounds[next] - bounds[next - 1])) / leaves
  }
  const byRoot: Addressing['hash'] = (keys, hashes) => {
    for (let i = 0; i < keys.length; i++) hashes[i] = root.cdf(featureOf(keys[i]))
  }
  const byLeaf: Addressing['hash'] = (keys, hashes) => {
    for (let i = 0; i < keys.length; i++) hashes[i] = throughLeaf(keys[i])
  }
  return [
    { name: "the store's root", hash: byRoot, bucket: scaled },
    { name: "the store's root and leaf", hash: byLeaf, bucket: scaled },
  ]
}
