// A plain store's entries as JSON Lines.
import { ByteBuffer } from '../codec/bytes.js'
import { contains, type KeyRange, type Snapshot, WHOLE } from '../engine/index.js'
import { badInput, oneOf, wholeNumber } from '../errors.js'
import { untilAborted } from '../runtime/abortable.js'
import { type Job, type JobOptions, throwIfStopped } from '../runtime/job.js'
import { turnIfDue } from '../runtime/turns.js'
import { JSON_WRITERS, type JsonWriter } from './json-text.js'

export type KeyTextEncoding = 'utf8' | 'hex' | 'base64'

export interface EntryLineOptions extends JobOptions {
  /** Only keys from this one on. Like all keys that are given, it is written in the keys' encoding. */
  gte?: string
  /** Only keys before this one. */
  lt?: string
  /** The most lines to give. */
  limit?: number
  /** Of keys and values, except that `json` leaves keys as `utf8`. Default: `utf8`. */
  encoding?: KeyTextEncoding | 'json'
  /** Of keys alone. */
  keyEncoding?: KeyTextEncoding
}

/** Keys, in lists. */
export type KeyLists = Iterable<readonly string[]> | AsyncIterable<readonly string[]>

const CHUNK_BYTES = 1 << 16
const SHOWN_KEY_BYTES = 64

export async function* dumpEntries(snapshot: Snapshot, options: EntryLineOptions, job: Job): AsyncGenerator<Buffer> {
  const lines = new EntryLines(options, job)
  const scan = snapshot.scan({ range: lines.range, values: 'whole' })
  try {
    while (!lines.hasEnded && (scan.from < scan.to || scan.next())) {
      const { rows, from } = scan
      const { keys, values } = rows
      scan.from = rows.keyEnd(from, scan.to)
      lines.begin(keys.data.bytes, keys.starts[from], keys.starts[from + 1])
      lines.addValue(values.data.bytes, values.starts[from], values.starts[scan.from])
      lines.end()
      if (lines.isFull) yield await lines.take()
    }
  } finally {
    scan.close()
  }
  if (!lines.isEmpty) yield await lines.take()
}

/** A line for each key that is in the range, in the order given. That of a missing key has no value. */
export async function* queryEntries(
  snapshot: Snapshot,
  lists: KeyLists,
  options: EntryLineOptions,
  job: Job,
): AsyncGenerator<Buffer> {
  const lines = new EntryLines(options, job)
  const key = new ByteBuffer()
  for await (const list of untilAborted(lists, job.signal)) {
    if (!Array.isArray(list)) throw new TypeError("The first argument 'keys' must give arrays of keys")
    for (const text of list as string[]) {
      if (lines.hasEnded) break
      const bytes = lines.keyOf(text)
      if (!contains(lines.range, bytes)) continue
      key.length = 0
      key.appendArray(bytes)
      const value = snapshot.find(key, snapshot.classes.all, WHOLE)?.values.data
      lines.begin(bytes, 0, bytes.length)
      if (value) lines.addValue(value.bytes, 0, value.length)
      lines.end()
      if (lines.isFull) yield await lines.take()
    }
    // Whoever sends the keys may wait for these answers before sending more.
    if (!lines.isEmpty) yield await lines.take()
    if (lines.hasEnded) return
  }
}

/** Gathers lines into chunks. */
class EntryLines {
  readonly range: KeyRange
  private readonly limit: number
  private readonly keyEncoding: KeyTextEncoding
  private readonly valueEncoding: string
  private readonly writeKey: JsonWriter
  private readonly writeValue: JsonWriter
  private readonly text = new ByteBuffer(CHUNK_BYTES)
  private count = 0
  /** Where the key of the current line is. */
  private key: Buffer = Buffer.alloc(0)
  private keyStart = 0
  private keyEnd = 0

  constructor(
    { gte, lt, limit, encoding = 'utf8', keyEncoding = encoding === 'json' ? 'utf8' : encoding }: EntryLineOptions,
    private readonly job: Job,
  ) {
    this.valueEncoding = oneOf('encoding', encoding, ['utf8', 'json', 'hex', 'base64'])
    this.keyEncoding = oneOf('keyEncoding', keyEncoding, ['utf8', 'hex', 'base64'])
    this.writeKey = JSON_WRITERS[keyEncoding]
    this.writeValue = JSON_WRITERS[encoding]
    this.limit = limit === undefined ? Infinity : wholeNumber('limit', limit, 0)
    const [from, to] = [gte, lt].map((bound) => (bound === undefined ? undefined : this.keyOf(bound)))
    this.range = { from, to }
  }

  get hasEnded(): boolean {
    return this.count === this.limit
  }

  get isFull(): boolean {
    return this.text.length >= CHUNK_BYTES
  }

  get isEmpty(): boolean {
    return this.text.length === 0
  }

  /** `Buffer.from` passes over whatever it cannot decode, which would give some other key. */
  keyOf(text: string): Buffer {
    const { keyEncoding } = this
    const key = Buffer.from(text, keyEncoding)
    if (key.toString(keyEncoding) === (keyEncoding === 'hex' ? text.toLowerCase() : text)) return key
    throw badInput(`the key ${JSON.stringify(text)} is not valid ${keyEncoding}`)
  }

  begin(bytes: Buffer, start: number, end: number): void {
    this.key = bytes
    this.keyStart = start
    this.keyEnd = end
    this.text.appendText('{"key":')
    if (!this.writeKey(bytes, start, end, this.text)) throw this.refusal('the key', this.keyEncoding)
  }

  addValue(bytes: Buffer, start: number, end: number): void {
    this.text.appendText(',"value":')
    if (!this.writeValue(bytes, start, end, this.text)) throw this.refusal('the value of the key', this.valueEncoding)
  }

  end(): void {
    this.text.appendText('}\n')
    this.count++
  }

  async take(): Promise<Buffer> {
    await turnIfDue()
    throwIfStopped(this.job.stop)
    this.job.onProgress?.({ stage: 'printing', done: this.count })
    const chunk = this.text.copy()
    this.text.length = 0
    return chunk
  }

  private refusal(what: string, encoding: string): Error {
    const key = this.key.subarray(this.keyStart, this.keyEnd)
    const head = key.subarray(0, SHOWN_KEY_BYTES)
    const isText = head.every((byte) => byte >= 0x20 && byte < 0x7f)
    const shown = isText ? JSON.stringify(head.toString()) : `0x${head.toString('hex')}`
    const rest = head.length < key.length ? '...' : ''
    return badInput(`${what} ${shown}${rest} is not valid ${encoding}: use the encoding hex or base64`)
  }
}
