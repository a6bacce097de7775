import { ByteBuffer } from '../../codec/bytes.js'
import type { KeyRange } from '../../engine/key-range.js'
import { inOrder } from '../../engine/pool.js'
import type { Store } from '../../engine/store.js'
import { type JobOptions, task } from '../../engine/task.js'
import { View, type ViewHandle } from '../../engine/view.js'
import { requirePositions, settingsOf } from '../settings.js'
import { BedWriter } from './bed.js'
import { type TextOptions, writeCountLine } from './lines.js'
import { streamOf } from './stream.js'
import { type Criteria, criteriaOf, type KmerFilter, rangesOf, Tally } from './tally.js'

export interface DumpOptions extends JobOptions, KmerFilter, TextOptions {}

/** A task's text is meant to fill half of this. */
const TASK_BUFFER_BYTES = 32 << 20

export function dump(store: Store, options: DumpOptions): AsyncGenerator<Uint8Array> {
  return streamOf(store, options, (view) => {
    const criteria = criteriaOf(options, view.classes)
    return options.positions ? dumpPositions(view, criteria, options) : dumpCounts(store, view, criteria, options)
  })
}

async function* dumpCounts(
  store: Store,
  view: View,
  criteria: Criteria,
  options: DumpOptions,
): AsyncGenerator<Uint8Array> {
  const ranges = rangesOf(view, TASK_BUFFER_BYTES / 2 / (settingsOf(view.schema).k + 3))
  const spare: SharedArrayBuffer[] = []
  const dumpOne = async (range: KeyRange): Promise<{ memory: SharedArrayBuffer; text: Uint8Array }> => {
    const memory = spare.pop() ?? new SharedArrayBuffer(TASK_BUFFER_BYTES)
    const input = { view: view.handle(range), range, criteria, memory }
    return { memory, text: await store.pool.run(dumpTask, input, ranges.length === 1) }
  }
  const width = Math.max(1, Math.min(store.pool.width, Math.floor(store.memory / TASK_BUFFER_BYTES / 2)))
  let done = 0
  for await (const { memory, text } of inOrder(ranges, width + 1, dumpOne)) {
    if (text.length > 0) yield options.reuseChunks ? text : Buffer.from(new Uint8Array(text).buffer)
    spare.push(memory)
    options.onProgress?.({ stage: 'writing', done: ++done, total: ranges.length })
  }
}

interface DumpInput {
  view: ViewHandle
  range: KeyRange
  criteria: Criteria
  /** Where the text goes, if it fits. */
  memory: SharedArrayBuffer
}

function dumpRange({ view, range, criteria, memory }: DumpInput): Uint8Array {
  const tally = new Tally(View.borrow(view, 0), range, criteria)
  const out = new ByteBuffer(memory)
  while (tally.next()) writeCounts(tally, out)
  return out.contents()
}

const dumpTask = task(import.meta.url, dumpRange)

function writeCounts({ scan, size, firstRows, counts, codec }: Tally, out: ByteBuffer): void {
  const { data, starts } = scan.rows.keys
  for (let i = 0; i < size; i++) writeCountLine(data.bytes, starts[firstRows[i]], codec.k, counts[i], out)
}

/** One k-mer may have any number of lines, so these are made here, a chunk at a time, as they are taken. */
function* dumpPositions(view: View, criteria: Criteria, options: DumpOptions): Generator<Uint8Array> {
  const tally = new Tally(view, {}, criteria)
  requirePositions(tally.codec)
  const bed = new BedWriter(view, (tag) => tally.covers(tag), options)
  while (tally.next()) {
    const { rows, to } = tally.scan
    const { keys } = rows
    for (let i = 0; i < tally.size; i++) {
      const first = tally.firstRows[i]
      bed.begin(keys.data.bytes, keys.starts[first], false)
      if (i === tally.size - 1 && tally.lastIsAbridged) yield* bed.writeLongKey(keys.copy(first))
      else for (bed.take(rows, first, rows.keyEnd(first, to)); bed.fillChunk();) yield bed.takeChunk()
    }
  }
  yield* bed.finish()
}
