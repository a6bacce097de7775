// The task that merges a range of several stores' rows, with their positions and classes as the new store has them.
import type { ByteBuffer } from '../../../codec/bytes.js'
import {
  APPEND,
  BATCH_BYTES,
  BATCH_ROWS,
  borrowSnapshot,
  type FileSpace,
  type KeyRange,
  Rows,
  type RowStream,
  type Snapshot,
  type SnapshotHandle,
  type TableEntry,
  writeTables,
} from '../../../engine/index.js'
import { type StopFlag, throwIfStopped } from '../../../runtime/job.js'
import { task } from '../../../runtime/task.js'
import { KmerCodec } from '../../index/kmer-codec.js'
import { LOW_ENTRY_SPAN, MAX_POSITION_BYTES, writePadded } from '../../index/positions.js'
import { settingsOf } from '../../index/settings.js'
import { SpectrumNote } from '../../index/spectrum-counter.js'
import { Extents } from '../../packed/extents.js'
import { HEAVY_MARK, PLACE_SHIFT, PlaceReader, SEED_KEYSPACE, SHARED_TAG } from '../../packed/seed-rows.js'

/** What becomes of one store's coordinates and live classes. */
export interface Move {
  shift: number
  newIds: Map<number, number>
}

interface MovingSetup {
  space: FileSpace
  /** In the order of their new coordinates. */
  stores: (Move & { handle: SnapshotHandle })[]
  /** The bytes of each position, or 0 where values are counts. */
  positionBytes: number
  stop: StopFlag
}

interface Piece {
  keyspace: number
  range: KeyRange
  expectedRows: number
}

async function startMoving({
  space,
  stores,
  positionBytes,
  stop,
}: MovingSetup): Promise<(piece: Piece) => TableEntry[]> {
  const snapshots = await Promise.all(stores.map(({ handle }) => borrowSnapshot(handle)))
  const codec = new KmerCodec(settingsOf(snapshots[0].schema))
  return (piece) => {
    const { keyspace, expectedRows } = piece
    const areSeeds = keyspace === SEED_KEYSPACE
    const annotator = keyspace === 0 ? (): SpectrumNote => new SpectrumNote(codec) : undefined
    const sources = stores.map((move, age) => new MovedRows(snapshots[age], piece, move, age, positionBytes))
    return writeTables(space, { expectedRows, keyspace, annotator }, (add) => mergeRows(sources, areSeeds, stop, add))
  }
}

export const movingTask = task(import.meta.url, startMoving)

/** A place among the live rows of one store. */
class MovedRows {
  rows: Rows
  at = 0
  private readonly scan: RowStream
  private readonly extents: Extents
  private readonly reader = new PlaceReader()
  private readonly shift: number
  private readonly newTags: Int32Array

  constructor(
    snapshot: Snapshot,
    { keyspace, range }: Piece,
    { shift, newIds }: Move,
    readonly age: number,
    private readonly positionBytes: number,
  ) {
    this.scan = snapshot.keyspace(keyspace).scan({ range, values: 'streamed' })
    this.rows = this.scan.rows
    this.extents = Extents.of(snapshot)
    this.shift = shift
    const lastId = [...newIds.keys()].reduce((most, id) => Math.max(most, id), 0)
    this.newTags = new Int32Array(APPEND + lastId + 1).fill(SHARED_TAG)
    for (const [id, newId] of newIds) this.newTags[APPEND + id] = APPEND + newId
  }

  get tag(): number {
    return this.newTags[this.rows.tags[this.at]]
  }

  /** Moves to the next row, or at first to the first. Returns whether there is one. */
  advance(): boolean {
    const { scan } = this
    if (++this.at < scan.to) return true
    const more = scan.next()
    if (!more) scan.close()
    this.rows = scan.rows
    this.at = scan.from
    return more
  }

  comesBefore(other: MovedRows): boolean {
    return (this.rows.keys.compare(this.at, other.rows.keys, other.at) || this.age - other.age) < 0
  }

  appendValue(out: ByteBuffer): void {
    const { reader } = this
    const { data, starts } = this.rows.values
    const end = starts[this.at + 1]
    if (this.positionBytes === 0) return out.append(data, starts[this.at], end)
    for (reader.at = starts[this.at]; reader.at < end;) this.appendPosition(out, reader.next(data.bytes))
  }

  /** A shared row may still list the places of a removed class. */
  appendPlaces(out: ByteBuffer): void {
    const { reader } = this
    const { data, starts } = this.rows.values
    const isShared = this.rows.tags[this.at] === SHARED_TAG
    for (reader.at = starts[this.at]; reader.at < starts[this.at + 1];) {
      const place = reader.nextPlace(data.bytes)
      if (isShared && this.extents.at(place) === undefined) continue
      if (reader.isMark) out.appendByte(HEAVY_MARK)
      this.appendPosition(out, place + PLACE_SHIFT)
    }
  }

  private appendPosition(out: ByteBuffer, position: number): void {
    const entry = 2 * (position + this.shift) + +this.reader.reversed
    const high = Math.floor(entry / LOW_ENTRY_SPAN)
    out.reserve(MAX_POSITION_BYTES)
    writePadded(out.view, out.length, high, entry - high * LOW_ENTRY_SPAN, this.positionBytes)
    out.length += this.positionBytes
  }
}

function mergeRows(sources: MovedRows[], areSeeds: boolean, stop: StopFlag, add: (rows: Rows) => void): void {
  const heap = sources.filter((source) => source.advance())
  for (let place = heap.length - 1; place >= 0; place--) sink(heap, place)
  const out = new Rows()
  const { keys, values } = out
  while (heap.length > 0) {
    const source = heap[0]
    if (areSeeds && out.count > 0 && keys.compare(out.count - 1, source.rows.keys, source.at) === 0) {
      extendSeed(out, source)
    } else {
      if (out.count >= BATCH_ROWS || out.bytes >= BATCH_BYTES) {
        throwIfStopped(stop)
        add(out)
        out.clear()
      }
      if (areSeeds) source.appendPlaces(values.data)
      else source.appendValue(values.data)
      if (values.data.length > values.starts[out.count]) endRow(out, source)
    }
    if (!source.advance()) {
      heap[0] = heap[heap.length - 1]
      heap.pop()
    }
    if (heap.length > 1) sink(heap, 0)
  }
  add(out)
}

function endRow(out: Rows, { rows: { keys }, at, tag }: MovedRows): void {
  out.keys.data.append(keys.data, keys.starts[at], keys.starts[at + 1])
  out.endRow(tag)
}

/** A seed has one row, however many classes share it. */
function extendSeed({ values, tags, count }: Rows, source: MovedRows): void {
  source.appendPlaces(values.data)
  values.starts[count] = values.data.length
  if (tags[count - 1] !== source.tag) tags[count - 1] = SHARED_TAG
}

/** Moves a source down a binary heap to where it belongs. */
function sink(heap: MovedRows[], place: number): void {
  const source = heap[place]
  for (let child = 2 * place + 1; child < heap.length; place = child, child = 2 * place + 1) {
    if (child + 1 < heap.length && heap[child + 1].comesBefore(heap[child])) child++
    if (!heap[child].comesBefore(source)) break
    heap[place] = heap[child]
  }
  heap[place] = source
}
