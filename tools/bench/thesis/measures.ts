import assert from 'node:assert/strict'
import { timeCall } from '../timing.js'
import type { Addressing } from './addressing.js'

/** A collision is a key whose bucket was already taken. */
export interface Occupancy {
  collisions: number
  empty: number
  full: number
}

export interface Placement {
  /** For each table size. */
  occupancy: Occupancy[]
  /** The mean distance from a key's rank to its bucket, with a bucket a key. */
  rankError: number
  /** How many pairs of neighbouring keys have their buckets in the wrong order. */
  inversions: number
}

function occupancyOf(keys: number, buckets: number, full: number): Occupancy {
  return { collisions: keys - full, empty: buckets - full, full }
}

/** What an ideal random hash would give. */
export function expectedOccupancy(keys: number, buckets: number): Occupancy {
  return occupancyOf(keys, buckets, Math.round(-buckets * Math.expm1(keys * Math.log1p(-1 / buckets))))
}

/** `order` lists the indexes of `keys` from the least key to the greatest. */
export function place({ hash, bucket }: Addressing, keys: Uint32Array, order: Uint32Array, sizes: number[]): Placement {
  const hashes = new Float64Array(keys.length)
  hash(keys, hashes)
  const occupancy = sizes.map((buckets) => {
    const taken = new Uint8Array(buckets)
    for (let i = 0; i < keys.length; i++) taken[bucket(hashes[i], buckets)] = 1
    const full = taken.reduce((sum, one) => sum + one, 0)
    return occupancyOf(keys.length, buckets, full)
  })
  let distance = 0
  let inversions = 0
  for (let rank = 0, previous = 0; rank < keys.length; rank++) {
    const at = bucket(hashes[order[rank]], keys.length)
    distance += Math.abs(at - rank)
    if (at < previous) inversions++
    previous = at
  }
  return { occupancy, rankError: distance / keys.length, inversions }
}

/** The seconds to find every key's bucket, in a table of a bucket a key. */
export async function timePlacing({ hash, bucket }: Addressing, keys: Uint32Array): Promise<number> {
  const hashes = new Float64Array(keys.length).fill(NaN)
  const places = new Int32Array(keys.length).fill(-1)
  const placeAll = (): void => {
    hash(keys, hashes)
    for (let i = 0; i < keys.length; i++) places[i] = bucket(hashes[i], keys.length)
  }
  return (await timeCall(placeAll, () => assert.ok(places.every((at) => at >= 0 && at < keys.length)))).seconds
}

/** The seconds to put every key in a chained table of a bucket a key, where `full` buckets should end up taken. */
export async function timeStoring({ hash, bucket }: Addressing, keys: Uint32Array, full: number): Promise<number> {
  const heads = new Int32Array(keys.length).fill(-1)
  const next = heads.slice()
  const hashes = new Float64Array(keys.length).fill(NaN)
  const storeAll = (): void => {
    hash(keys, hashes)
    for (let i = 0; i < keys.length; i++) {
      const at = bucket(hashes[i], keys.length)
      next[i] = heads[at]
      heads[at] = i
    }
  }
  const chainEnds = (): number => next.reduce((ends, link) => ends + (link < 0 ? 1 : 0), 0)
  return (await timeCall(storeAll, () => assert.equal(chainEnds(), full))).seconds
}
