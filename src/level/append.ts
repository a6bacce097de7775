// `append`, as the database and its sublevels both offer it.
import type { AbstractChainedBatch } from 'abstract-level'
import { checkClassName } from '../class-names.js'
import { APPEND, DELETE, type Encoder, PUT, type WriteBatch } from '../engine/index.js'
import { StoreError } from '../errors.js'
import { CODEC_ENCODING } from './codec.js'
import type { AppendExtras } from './options.js'

/** The encodings whose bytes, when joined, still decode. */
const JOINABLE_ENCODINGS = new Set(['utf8', 'buffer', 'view', 'hex', 'base64', CODEC_ENCODING.name])

interface Encoded {
  valueEncoding(encoding?: never): { commonName: string }
}

interface PublicOperation extends AppendExtras {
  valueEncoding?: unknown
  sublevel?: Encoded | null
}

/** An operation as abstract-level hands it down, with its key and value encoded. */
export interface Operation extends AppendExtras {
  type: 'put' | 'del'
  key: unknown
  value?: unknown
}

export function addOperation(batch: WriteBatch, encoder: Encoder, operation: Operation): void {
  const { type, key, value } = operation
  if (type === 'put' && operation.append) {
    const className = operation.class ?? undefined
    return batch.add(encoder, APPEND, key, value, className === undefined ? undefined : checkClassName(className))
  }
  refuseAppendOptions(operation)
  if (type === 'put') batch.add(encoder, PUT, key, value)
  else batch.add(encoder, DELETE, key)
}

export function refuseAppendOptions(options: AppendExtras): void {
  if ((options.class ?? undefined) === undefined && !options.append) return
  throw new StoreError('LEVEL_NOT_SUPPORTED', 'put and del act on the whole key: use append() to write to a class')
}

/**
 * Calls abstract-level's `batch` with appends checked first. Beneath the public call an encoding's name is gone, so
 * JSON could no longer be told from text.
 */
export function checkedBatch(db: Encoded, args: unknown[], batch: (...args: unknown[]) => unknown): unknown {
  if (args.length === 0) return checkedChain(db, batch() as AbstractChainedBatch<unknown, unknown, unknown>)
  const [operations, defaults] = args as [PublicOperation[], PublicOperation | undefined]
  try {
    for (const operation of Array.isArray(operations) ? operations : []) {
      if (operation?.append ?? defaults?.append) checkJoinable(db, { ...defaults, ...operation })
    }
  } catch (error) {
    return Promise.reject(error)
  }
  return batch(operations, defaults)
}

function checkedChain(db: Encoded, chain: AbstractChainedBatch<unknown, unknown, unknown>): unknown {
  const put = chain.put.bind(chain)
  chain.put = (key: unknown, value: unknown, options?: object) => {
    if ((options as PublicOperation | undefined)?.append) checkJoinable(db, options!)
    return put(key, value, options!)
  }
  return chain
}

export function checkJoinable(db: Encoded, { sublevel, valueEncoding }: PublicOperation): void {
  const encoding = (sublevel ?? db).valueEncoding(valueEncoding as never)
  if (isJoinable(encoding)) return
  throw new StoreError(
    'LEVEL_NOT_SUPPORTED',
    `values in the ${encoding.commonName} encoding cannot be joined, so append refuses them`,
  )
}

/** `commonName` splits a string each time, so the last encoding to pass is remembered. */
let lastJoinable: object | undefined

export function isJoinable(encoding: { commonName: string }): boolean {
  if (encoding !== lastJoinable && JOINABLE_ENCODINGS.has(encoding.commonName)) lastJoinable = encoding
  return encoding === lastJoinable
}

/** The arguments of the `batch` that makes one append. */
export function appendAsBatch(key: unknown, value: unknown, options?: AppendExtras): [Operation[], object | undefined] {
  const { class: className, ...rest } = options ?? {}
  return [[{ type: 'put', key, value, append: true, class: className }], rest]
}
