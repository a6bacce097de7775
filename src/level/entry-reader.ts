import { ByteBuffer } from '../codec/bytes.js'
import {
  contains,
  type KeyRange,
  type Reader,
  type RowStream,
  type Selection,
  type Snapshot,
  spanning,
  successor,
  withinShard,
} from '../engine/index.js'
import { isTurnDue } from '../runtime/turns.js'
import type { Codec } from './codec.js'
import { boundOf, rangeOf, type RangeOptions } from './range.js'

export interface IteratorOptions extends RangeOptions {
  keys?: boolean
  values?: boolean
  signal?: AbortSignal | null
}

/** A larger limit is as likely to be a safety net as a plan. */
const MAX_EXPECTED_KEYS = 100

/** Steps through the entries of a range in a snapshot, which it holds until `close()`. */
export class EntryReader {
  /** The size of the values so far. */
  bytesRead = 0
  /** Whether the last `next()` gave no entry only because the event loop is due a turn. */
  hasPaused = false
  private readonly selection: Selection
  private readonly range: KeyRange
  /** What is left to scan when no scan is open. Undefined after a seek out of range. */
  private ahead: KeyRange | undefined
  private scan: RowStream | undefined = undefined
  private failure: unknown = undefined
  /** The current entry's rows run from here to `scan.from`. */
  private row = 0

  constructor(
    private readonly snapshot: Snapshot,
    private readonly codec: Codec,
    readonly options: IteratorOptions,
    private readonly source: Pick<Reader, 'scan'>,
  ) {
    this.selection = snapshot.classes.select(options.class)
    this.range = this.ahead = withinShard(snapshot.schema.shard, rangeOf(codec, options))
    snapshot.hold()
  }

  /** Returns whether it has stepped to another entry. */
  next(): boolean {
    const scan = this.scan ?? this.startScan()
    if (scan === undefined || (scan.from === scan.to && !this.nextBatch(scan))) return false
    this.row = scan.from
    scan.from = scan.rows.keyEnd(scan.from, scan.to)
    return true
  }

  key(): unknown {
    const { data, starts } = this.scan!.rows.keys
    return this.codec.readKey(data, starts[this.row], starts[this.row + 1], this.options.keyEncoding)
  }

  value(): unknown {
    const { reverse, valueEncoding } = this.options
    const { data, starts } = this.scan!.rows.values
    const from = this.row
    const to = this.scan!.from
    this.bytesRead += starts[to] - starts[from]
    if (!reverse || to - from === 1) return this.codec.readValue(data, starts[from], starts[to], valueEncoding)
    const joined = new ByteBuffer(starts[to] - starts[from])
    for (let row = to - 1; row >= from; row--) joined.append(data, starts[row], starts[row + 1])
    return this.codec.readValue(joined, 0, joined.length, valueEncoding)
  }

  seek(target: unknown): void {
    const key = boundOf(this.codec, target)
    const { from, to } = this.range
    withinShard(this.snapshot.schema.shard, spanning(key, key))
    this.endScan()
    if (!contains(this.range, key)) this.ahead = undefined
    else this.ahead = this.options.reverse ? { from, to: successor(key) } : { from: key, to }
  }

  close(): void {
    this.endScan()
    this.snapshot.release()
  }

  /** A scan that has failed would skip what it could not read, so every later step fails too, until a seek. */
  private nextBatch(scan: RowStream): boolean {
    if (this.failure !== undefined) throw this.failure
    // After a pause it always reads, so that it gets on however many others share its turns.
    this.hasPaused = !this.hasPaused && isTurnDue()
    if (this.hasPaused) return false
    try {
      if (!scan.next()) return false
      this.hasPaused = scan.from === scan.to
      return !this.hasPaused
    } catch (error) {
      scan.from = scan.to
      throw (this.failure = error)
    }
  }

  private startScan(): RowStream | undefined {
    if (this.ahead === undefined) return undefined
    const { reverse, limit } = this.options
    const options = {
      range: this.ahead,
      reverse,
      selection: this.selection,
      values: this.options.values ? ('whole' as const) : ('none' as const),
      mayPause: true,
      expectedKeys: Math.min(limit, MAX_EXPECTED_KEYS),
    }
    return (this.scan = this.source.scan(options))
  }

  private endScan(): void {
    this.scan?.close()
    this.scan = this.failure = undefined
    this.hasPaused = false
  }
}
