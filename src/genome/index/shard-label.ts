import { KmerSettings } from '#proto/genome'
import { ByteBuffer } from '../../codec/bytes.js'
import type { Schema } from '../../engine/index.js'
import { StoreError, wholeNumber } from '../../errors.js'
import { KmerCodec } from './kmer-codec.js'
import { settingsOf } from './settings.js'

const MAX_SHARDS = 1024

/** One of `count` key ranges. `index` counts from 1. */
export interface Shard {
  index: number
  count: number
}

export interface ShardLabel extends Shard {
  inputDigest: Uint8Array
}

/** A shard has the k-mers from `from` up to, but not including, `to`. The first and last each lack a bound. */
export interface ShardInfo extends Shard {
  from?: string
  to?: string
}

/** Undefined for a whole store. */
export function shardLabelOf(schema: Schema): ShardLabel | undefined {
  return (KmerSettings.decode(schema.settings).shard as ShardLabel | undefined) ?? undefined
}

export function shardInfo(schema: Schema): ShardInfo | undefined {
  const label = shardLabelOf(schema)
  if (!label) return undefined
  const codec = new KmerCodec(settingsOf(schema))
  const [from, to] = [schema.shard!.from, schema.shard!.to].map((key) => key && codec.readKey(ByteBuffer.from(key), 0))
  return { index: label.index, count: label.count, from, to }
}

export function shardName({ index, count }: Shard): string {
  return `shard ${index}/${count}`
}

/** Whether a load makes the store a shard. One that is a shard already stays the one it is. */
export function makesShard(folder: string, schema: Schema, asked: Shard | undefined): boolean {
  if (asked === undefined) return false
  wholeNumber("a shard's index", asked.index, 1, wholeNumber('the number of shards', asked.count, 1, MAX_SHARDS))
  const label = shardLabelOf(schema)
  if (label && shardName(label) !== shardName(asked)) {
    throw new StoreError('LEARNED_BAD_OPTION', `${folder} is ${shardName(label)}, not ${shardName(asked)}`)
  }
  return !label
}
