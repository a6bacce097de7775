// abstract-level copies each operation of a batch and looks its encodings up, once for every sublevel on the way. That
// costs more than the rest of the write, so where no hook or listener needs the copies, operations are encoded here.
import type { AbstractLevel } from 'abstract-level'
import type { Encoder, WriteBatch } from '../engine/index.js'
import { addOperation, isJoinable, type Operation } from './append.js'
import type { Data, DataFormat } from './codec.js'
import type { AppendExtras, SyncOption } from './options.js'
import { takeScratchBatch } from './scratch-batch.js'

/** The database at the root, as its shortcut and those of its sublevels write to it. */
export interface Destination {
  encoder: () => Encoder
  /** It takes the batch, which the caller must not use again. */
  write: (batch: WriteBatch, options: SyncOption | undefined) => Promise<void>
}

type Database = Pick<
  AbstractLevel<Data, unknown, unknown>,
  'status' | 'listenerCount' | 'keyEncoding' | 'valueEncoding' | 'prefixKey'
> & { hooks: { prewrite: Hook<never> } }

interface Hook<Fn> {
  add: (fn: Fn) => void
  delete: (fn: Fn) => void
}

export interface GivenOperation extends AppendExtras {
  type?: unknown
  key?: unknown
  value?: unknown
  keyEncoding?: unknown
  valueEncoding?: unknown
  sublevel?: unknown
}

const shortcuts = new WeakMap<object, Shortcut>()

/** The way past abstract-level for the writes of one database or sublevel. */
export class Shortcut {
  private readonly prewriteHooks: ReadonlySet<unknown>
  private readonly defaults: Encodings
  private readonly encoded: Operation = { type: 'put', key: '', value: '', append: false, class: undefined }

  /** `original` is the prototype that has the library's own methods. */
  constructor(
    private readonly db: Database,
    private readonly original: object,
    readonly destination: Destination,
    private readonly parent?: Shortcut,
  ) {
    this.prewriteHooks = functionsOf(db.hooks.prewrite)
    this.defaults = encodingsOf(db, {})
    shortcuts.set(db, this)
  }

  /** Whether this database and all above it are open, and nothing watches their writes. */
  get isClear(): boolean {
    const { db } = this
    const isUnwatched = this.prewriteHooks.size === 0 && db.listenerCount('write') === 0
    return db.status === 'open' && isUnwatched && writesAlike(db, this.original) && (this.parent?.isClear ?? true)
  }

  /** Writes an array of operations. Undefined if abstract-level has to. */
  batch(operations: unknown, options: unknown): Promise<void> | undefined {
    if (!Array.isArray(operations) || operations.length === 0 || !this.isClear) return undefined
    for (const name in options as object) if (name !== 'sync') return undefined
    try {
      const batch = takeScratchBatch()
      for (const operation of operations as (GivenOperation | null | undefined)[]) {
        if (!operation || !this.add(batch, operation.type, operation.key, operation.value, operation)) return undefined
      }
      return this.destination.write(batch, options as SyncOption | undefined)
    } catch (error) {
      return Promise.reject(error)
    }
  }

  /** Adds an operation. Returns false at one that is invalid or unusual, for abstract-level to deal with. */
  add(batch: WriteBatch, type: unknown, key: unknown, value: unknown, operation: GivenOperation): boolean {
    const target = operation.sublevel ? this.descendant(operation.sublevel) : this
    if (!target || isMissing(key) || (type === 'put' ? isMissing(value) : type !== 'del')) return false
    const { db } = target
    const encodings = target.encodingsFor(operation)
    if (operation.append && !isJoinable(encodings.value)) return false
    const encodedKey = db.prefixKey(encodings.key.encode(key) as string, encodings.key.format as 'utf8', false)
    const { encoded } = this
    encoded.value = type === 'put' ? encodings.value.encode(value) : undefined
    encoded.type = type as Operation['type']
    encoded.key = encodedKey
    encoded.append = operation.append
    encoded.class = operation.class
    addOperation(batch, this.destination.encoder(), encoded)
    return true
  }

  encodingsFor(operation: GivenOperation): Encodings {
    return operation.keyEncoding || operation.valueEncoding ? encodingsOf(this.db, operation) : this.defaults
  }

  private descendant(sublevel: object): Shortcut | undefined {
    const found = shortcuts.get(sublevel)
    for (let above = found; above; above = above.parent) if (above === this) return found
    return undefined
  }
}

interface Encoding {
  format: DataFormat
  commonName: string
  encode(data: unknown): unknown
}

interface Encodings {
  key: Encoding
  value: Encoding
}

function encodingsOf(db: Database, { keyEncoding, valueEncoding }: GivenOperation): Encodings {
  return { key: db.keyEncoding(keyEncoding as 'utf8'), value: db.valueEncoding(valueEncoding as 'utf8') }
}

/** A subclass or a plugin that replaces one of these expects it to be called. */
function writesAlike(db: object, original: object): boolean {
  const [a, b] = [db, original] as Record<string, unknown>[]
  const publicAlike = a.put === b.put && a.del === b.del && a.batch === b.batch
  return publicAlike && a._put === b._put && a._del === b._del && a._batch === b._batch
}

function isMissing(data: unknown): boolean {
  return data === undefined || data === null
}

/** The functions in a hook, from now on. abstract-level has no public way to ask. */
function functionsOf<Fn>(hook: Hook<Fn>): ReadonlySet<Fn> {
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
