import type { Encoder, WriteBatch } from '../engine/index.js'
import { addOperation, type Operation } from './append.js'

export interface Encodings {
  key: { encode(key: unknown): unknown }
  value: { encode(value: unknown): unknown }
}

type GivenOperation = Operation & { keyEncoding?: unknown; valueEncoding?: unknown; sublevel?: unknown }

/**
 * Fills a batch from operations that all use the database's own encodings. abstract-level copies each operation and
 * looks its encodings up, which costs more than the rest of the write. Returns false at any operation that needs more
 * than this, or that is invalid, for abstract-level to deal with.
 */
export function fillPlainBatch(
  batch: WriteBatch,
  encoder: Encoder,
  encodings: Encodings,
  operations: unknown[],
): boolean {
  const encoded: Operation = { type: 'put', key: undefined, value: undefined, append: false, class: undefined }
  for (const operation of operations as (GivenOperation | null | undefined)[]) {
    if (!operation || operation.keyEncoding || operation.valueEncoding || operation.sublevel) return false
    const { type, key, value } = operation
    if (isMissing(key) || (type === 'put' ? isMissing(value) : type !== 'del')) return false
    encoded.type = type
    encoded.key = encodings.key.encode(key)
    encoded.value = type === 'put' ? encodings.value.encode(value) : undefined
    encoded.append = operation.append
    encoded.class = operation.class
    addOperation(batch, encoder, encoded)
  }
  return true
}

function isMissing(data: unknown): boolean {
  return data === undefined || data === null
}

/** The functions in a hook, from now on. abstract-level has no public way to ask. */
export function functionsOf<Fn>(hook: { add: (fn: Fn) => void; delete: (fn: Fn) => void }): ReadonlySet<Fn> {
  const functions = new Set<Fn>()
  for (const name of ['add', 'delete'] as const) {
    const change = hook[name].bind(hook)
    hook[name] = (fn) => {
      change(fn)
      functions[name](fn)
    }
  }
  return functions
}
