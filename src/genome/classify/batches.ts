import { StoreError } from '../../errors.js'
import type { SequenceBlock } from '../reader/block.js'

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

/** A file's blocks, and the name that messages give it. */
export interface ReadFile {
  name: string
  blocks: AsyncGenerator<SequenceBlock>
}

/** A place in a file's records. */
class Cursor {
  private readonly file: ReadFile
  private block: SequenceBlock | undefined
  private next = 0

  constructor(file: ReadFile) {
    this.file = file
  }

  /** How many records can be taken at once; 0 at the end of the file. */
  async available(): Promise<number> {
    if (this.block === undefined) {
      const { done, value } = await this.file.blocks.next()
      if (done) return 0
      this.block = value
      this.next = 0
    }
    return this.block.count - this.next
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

export async function* singleBatches({ name: file, blocks }: ReadFile): AsyncGenerator<Batch> {
  for await (const block of blocks)
    yield { count: block.count, mates: [{ file, block, first: 0, step: 1 }], spent: [block] }
}

/** Pairs the records of two files in order. */
export async function* pairedBatches(...files: ReadFile[]): AsyncGenerator<Batch> {
  const cursors = files.map((file) => new Cursor(file))
  try {
    for (let pairs = 0; ;) {
      const available = [await cursors[0].available(), await cursors[1].available()]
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
  } finally {
    for (const { blocks } of files) await blocks.return(undefined)
  }
}

/** Pairs each odd record of a file with the next. */
export async function* interleavedBatches(file: ReadFile): AsyncGenerator<Batch> {
  const cursor = new Cursor(file)
  try {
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
  } finally {
    await file.blocks.return(undefined)
  }
}

function unpaired(record: string, shorter: string): StoreError {
  return new StoreError('LEARNED_BAD_INPUT', `${record}: it has no mate, because ${shorter} ends first`)
}
