import { AbstractIterator, AbstractKeyIterator, AbstractValueIterator } from 'abstract-level'
import { aborted } from '../errors.js'
import { turnIfDue } from '../runtime/turns.js'
import { EntryReader, type IteratorOptions } from './entry-reader.js'

/** One `nextv` returns early once its values come to this, so that large values never pile up. */
const MAX_PAGE_BYTES = 4 << 20

type IteratorClass = new (db: unknown, options: IteratorOptions, reader: EntryReader | Error) => object

/** abstract-level has three kinds of iterator, which differ only in the item that they make of an entry. */
function iteratorClass(Base: unknown, itemOf: (reader: EntryReader) => unknown): IteratorClass {
  return class extends (Base as new (db: unknown, options: object) => object) {
    readonly #reader: EntryReader | Error
    readonly #signal: AbortSignal | null | undefined

    /** Given an error for a reader, it rejects every read with that. */
    constructor(db: unknown, options: IteratorOptions, reader: EntryReader | Error) {
      super(db, options)
      this.#reader = reader
      this.#signal = options.signal
    }

    _next(): unknown {
      const reader = this.#usableReader()
      if (reader.next()) return this.#deliver(itemOf(reader))
      return reader.hasPaused ? this.#afterTurn(() => this._next()) : this.#deliver(undefined)
    }

    _nextv(size: number): unknown {
      const reader = this.#usableReader()
      return this.#fillPage(reader, [], size, reader.bytesRead + MAX_PAGE_BYTES)
    }

    _seek(target: unknown): void {
      if (this.#reader instanceof EntryReader) this.#reader.seek(target)
    }

    _close(): void {
      if (this.#reader instanceof EntryReader) this.#reader.close()
    }

    #usableReader(): EntryReader {
      if (this.#reader instanceof EntryReader) return this.#reader
      throw this.#reader
    }

    #fillPage(reader: EntryReader, items: unknown[], size: number, byteLimit: number): unknown {
      while (items.length < size && reader.bytesRead < byteLimit && reader.next()) items.push(itemOf(reader))
      if (!reader.hasPaused) return this.#deliver(items)
      return this.#afterTurn(() => this.#fillPage(reader, items, size, byteLimit))
    }

    async #afterTurn(goOn: () => unknown): Promise<unknown> {
      await turnIfDue()
      if (this.#signal?.aborted) throw aborted()
      return goOn()
    }

    /** A signal that aborts just after a read was started must still reject it. */
    #deliver(result: unknown): unknown {
      const signal = this.#signal
      if (!signal) return result
      return Promise.resolve(result).then((value) => (signal.aborted ? Promise.reject(aborted()) : value))
    }
  }
}

export const EntryIterator = iteratorClass(AbstractIterator, (reader) => [
  reader.options.keys ? reader.key() : undefined,
  reader.options.values ? reader.value() : undefined,
])
export const KeyIterator = iteratorClass(AbstractKeyIterator, (reader) => reader.key())
export const ValueIterator = iteratorClass(AbstractValueIterator, (reader) => reader.value())
