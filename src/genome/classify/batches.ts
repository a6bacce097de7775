import { badInput, type StoreError } from '../../errors.js'
import { recordLabel, type SequenceBlock } from '../sequence/block.js'
import { areMates } from '../sequence/mate-names.js'
import type { ReadFile } from './read-file.js'

/** Records `first`, `first + step` and so on of a block. */
export interface Reads {
  file: string
  block: SequenceBlock
  first: number
  step: number
}

/** The work of one task: `count` reads, or pairs. */
export interface Batch {
  count: number
  /** The reads, then their mates if they have any. */
  mates: Reads[]
  /** Blocks that no later batch refers to. */
  spent: SequenceBlock[]
}

/** A place in a file's records. */
class MateCursor {
  private block: SequenceBlock | undefined
  private next = 0

  constructor(private readonly file: ReadFile) {}

  /** How many records can be taken at once; 0 at the end of the file. */
  async available(): Promise<number> {
    if (this.block === undefined) {
      this.block = await this.file.next()
      this.next = 0
    }
    return (this.block?.count ?? 0) - this.next
  }

  take(count: number, spent: SequenceBlock[]): Reads {
    const reads = { file: this.file.name, block: this.block!, first: this.next, step: 1 }
    this.next += count
    if (this.next === reads.block.count) {
      spent.push(reads.block)
      this.block = undefined
    }
    return reads
  }
}

export async function* singleBatches(file: ReadFile): AsyncGenerator<Batch> {
  for (let block; (block = await file.next());) {
    yield { count: block.count, mates: [{ file: file.name, block, first: 0, step: 1 }], spent: [block] }
  }
}

/** Pairs the records of two files in order. */
export async function* pairedBatches(files: ReadFile[]): AsyncGenerator<Batch> {
  const cursors = files.map((file) => new MateCursor(file))
  for (let pairs = 0; ;) {
    const waits = cursors.map((cursor) => cursor.available())
    // A program that fills two pipes in step stops when either is full, so each is emptied while the other is awaited.
    await Promise.all([files[0].readDuring(waits[1]), files[1].readDuring(waits[0])])
    const available = await Promise.all(waits)
    const count = Math.min(...available)
    if (count === 0) {
      const longer = available.findIndex((records) => records > 0)
      if (longer < 0) return
      throw unpaired(`${files[longer].name}, record ${pairs + 1}`, files[1 - longer].name)
    }
    const spent: SequenceBlock[] = []
    yield { count, mates: cursors.map((cursor) => cursor.take(count, spent)), spent }
    pairs += count
  }
}

/** Pairs each odd record of a file with the next. */
export async function* interleavedBatches(file: ReadFile): AsyncGenerator<Batch> {
  const cursor = new MateCursor(file)
  for (let available; (available = await cursor.available()) > 0;) {
    const spent: SequenceBlock[] = []
    const count = Math.max(1, available >> 1)
    const reads = { ...cursor.take(Math.min(available, 2 * count), spent), step: 2 }
    let second = { ...reads, first: reads.first + 1 }
    if (available === 1) {
      const last = `${file.name}, record ${reads.block.firstRecord + reads.block.count}`
      if ((await cursor.available()) === 0) throw unpaired(last, 'the file')
      second = cursor.take(1, spent)
    }
    yield { count, mates: [reads, second], spent }
  }
}

/** Throws unless the names of every pair agree. */
export function checkMateNames({ count, mates }: Batch): void {
  const [a, b] = mates
  for (let pair = 0; pair < count; pair++) {
    if (areMates(a.block.names, a.first + pair * a.step, b.block.names, b.first + pair * b.step)) continue
    const labels = mates.map(({ file, block, first, step }) => recordLabel(file, block, first + pair * step))
    const advice = 'If the reads are in the right order, use --no-name-check'
    throw badInput(`${labels.join(' and ')} are not mates: their names differ. ${advice}`)
  }
}

function unpaired(record: string, shorter: string): StoreError {
  return badInput(`${record}: it has no mate, because ${shorter} ends first`)
}
