import { ByteBuffer } from '../../codec/bytes.js'
import { borrowSnapshot, type Snapshot, type Store } from '../../engine/index.js'
import { inOrder } from '../../runtime/concurrency.js'
import type { Job, JobOptions } from '../../runtime/job.js'
import { task } from '../../runtime/task.js'
import { requirePositions, settingsOf } from '../index/settings.js'
import { headOfBound, HEADS } from '../packed/slabs.js'
import { finish } from '../steps.js'
import { BedWriter } from './bed.js'
import { type CountingSetup, CountScan } from './count-scan.js'
import { type Criteria, criteriaOf, type KmerFilter } from './criteria.js'
import { NO_TEXT, streamInTurns } from './in-turns.js'
import { CHUNK_BYTES, NEWLINE, type TextOptions, writeCount } from './lines.js'
import { type HeldPiece, isSmallReport, type KeyPiece, piecesOf, progressAfter } from './pieces.js'
import { RecordLines } from './record-lines.js'
import { kmersIn, type Scope, scopeOf } from './scope.js'

export interface DumpOptions extends JobOptions, KmerFilter, TextOptions {}

/** A task's text is meant to fill half of this. */
const TASK_BUFFER_BYTES = 32 << 20

export function dump(store: Store, options: DumpOptions): AsyncGenerator<Uint8Array> {
  return streamInTurns(store, options, async function* (snapshot, job) {
    const criteria = criteriaOf(options, snapshot.classes)
    const scope = await scopeOf(store, snapshot, criteria, job)
    yield* options.positions
      ? dumpPositions(snapshot, criteria, scope, options)
      : dumpCounts(store, snapshot, criteria, scope, { ...options, ...job })
  })
}

async function* dumpCounts(
  store: Store,
  snapshot: Snapshot,
  criteria: Criteria,
  scope: Scope,
  options: DumpOptions & Job,
): AsyncGenerator<Uint8Array> {
  const rowsEach = TASK_BUFFER_BYTES / 2 / (settingsOf(snapshot.schema).k + 3)
  const small = isSmallReport(snapshot, rowsEach, kmersIn(snapshot, scope).total)
  const dumpRange = store.pool.bind(dumpTask, { handle: snapshot.handle, criteria, scope }, options)
  const spare: SharedArrayBuffer[] = []
  const dumpOne = async ({ piece, release }: HeldPiece): Promise<DumpInput & { text: Uint8Array }> => {
    const memory = spare.pop() ?? new SharedArrayBuffer(TASK_BUFFER_BYTES)
    return { piece, memory, text: await dumpRange({ piece, memory }, small).finally(release) }
  }
  // Each thread fills one buffer while its last waits to be taken.
  const { threads } = store.memory.lease(options, { threads: store.pool.width, leastEach: 2 * TASK_BUFFER_BYTES })
  const pieces = piecesOf(store, snapshot, scope, rowsEach, options)
  for await (const { piece, memory, text } of inOrder(pieces, threads + 1, dumpOne)) {
    yield* options.reuseChunks ? [text] : copiesOf(text)
    spare.push(memory)
    options.onProgress?.(progressAfter('writing', piece))
  }
}

/** Each ends with a line. */
function* copiesOf(text: Uint8Array): Generator<Uint8Array> {
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = text.indexOf(NEWLINE, start + CHUNK_BYTES) + 1 || text.length
    yield Buffer.from(text.subarray(start, end))
  }
}

interface DumpInput {
  piece: KeyPiece
  /** Where the text goes, if it fits. */
  memory: SharedArrayBuffer
}

async function startDumping({ handle, criteria, scope }: CountingSetup): Promise<(input: DumpInput) => Uint8Array> {
  const snapshot = await borrowSnapshot(handle)
  const { k } = settingsOf(snapshot.schema)
  const kmers = kmersIn(snapshot, scope)
  const comparesClasses = criteria.required.length > 1 || (criteria.excluded.length > 0 && scope.windows === undefined)
  const needsRows = !snapshot.isEmpty || comparesClasses
  return ({ piece, memory }) => {
    const out = new ByteBuffer(memory)
    if (piece.slab === undefined || needsRows) {
      for (const counted = new CountScan(snapshot, kmers, piece, criteria); counted.next();) writeCounts(counted, out)
    } else {
      const { from, to } = piece.range
      const [firstHead, endHead] = [from ? headOfBound(from) : 0, to ? headOfBound(to) : HEADS]
      const lines = new RecordLines(k, criteria, out)
      finish(kmers.sortHeads(piece.slab, firstHead, endHead, lines))
    }
    return out.contents()
  }
}

const dumpTask = task(import.meta.url, startDumping)

function writeCounts({ scan, size, firstRows, counts, codec }: CountScan, out: ByteBuffer): void {
  const { data, starts } = scan.rows.keys
  for (let i = 0; i < size; i++) {
    writeCount(data.bytes, starts[firstRows[i]], codec.k, counts[i], out)
    out.appendByte(NEWLINE)
  }
}

/** One k-mer may have any number of lines, so these are made here, a chunk at a time, as they are taken. */
function* dumpPositions(
  snapshot: Snapshot,
  criteria: Criteria,
  scope: Scope,
  options: DumpOptions,
): Generator<Uint8Array> {
  const counted = new CountScan(snapshot, kmersIn(snapshot, scope), { range: {} }, criteria)
  requirePositions(counted.codec)
  const bed = new BedWriter(snapshot, (tag) => counted.covers(tag), options)
  while (counted.next()) {
    const { rows, to } = counted.scan
    const { keys } = rows
    for (let i = 0; i < counted.size; i++) {
      const first = counted.firstRows[i]
      bed.begin(keys.data.bytes, keys.starts[first], false)
      if (i === counted.size - 1 && counted.lastIsAbridged) yield* bed.writeLongKey(keys.copy(first))
      else for (bed.take(rows, first, rows.keyEnd(first, to)); bed.fillChunk();) yield bed.takeChunk()
    }
    yield NO_TEXT
  }
  yield* bed.finish()
}
