import { ByteBuffer, SLACK } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { BREAK } from './bases.js'

/** Each record's bases and qualities as the file spells them. */
export interface Letters {
  bases: Column
  qualities: Column
}

/** Records, or parts of records, in columns. */
export interface SequenceBlock {
  /** How many records have a part in the block; at least one. */
  count: number
  /** One code for each base (see `CODES`), and a `BREAK` after the last base of each record. */
  codes: Uint8Array
  /** Record `i` spans `starts[i]` to `starts[i + 1]` of `codes`, its closing `BREAK` included. */
  starts: Int32Array
  /** The first word of each title, or the record's number where that is empty. Every part of a record has its name. */
  names: Column
  /** With `keepText`, each record as it stands in the file, up to the next title. */
  text: Column | undefined
  /** Only with `keepLetters`. */
  letters: Letters | undefined
  /** How many records of the source come before the block's first. */
  firstRecord: number
  /** How many bases of the first record lie in earlier blocks: 0 unless it continues the previous block. */
  firstOffset: number
  /** Whether the last record goes on in the next block, and so has no closing `BREAK` here. */
  unfinished: boolean
  isFastq: boolean
  /** Bytes of the file read so far, and its size where that is known. */
  consumed: number
  size: number | undefined
}

export const BLOCK_BASES = 1 << 20

export interface BlockOptions {
  /** A block ends once it has this many codes; `BLOCK_BASES` by default. */
  blockBases?: number
  /** A block also ends once it has this many records. */
  blockRecords?: number
  /**
   * Ends blocks inside records, so that none has more than `blockBases` codes and a closing `BREAK`. With `minQuality`
   * FASTQ records stay whole, as their qualities come last.
   */
  splitRecords?: boolean
  keepText?: boolean
  keepLetters?: boolean
  /** Puts `codes` in shared memory, so that they reach a worker without a copy. Use it with `spare`. */
  shared?: boolean
  /** Push blocks here when done with them, and the reader fills their memory again. */
  spare?: SequenceBlock[]
}

/** Room past `blockBases` for the end of the last record, so that blocks of ordinary reads never grow. */
const OVERSHOOT = 1 << 16

/** The columns of the block being filled. */
export class BlockBuilder {
  readonly bases: Column
  readonly names: Column
  readonly text: Column | undefined
  readonly letters: Letters | undefined

  constructor(
    options: BlockOptions & { blockBases: number },
    private readonly firstRecord: number,
    private readonly firstOffset: number,
  ) {
    const spare = options.spare?.pop()
    const Memory = options.shared ? SharedArrayBuffer : ArrayBuffer
    const memory = spare?.codes.buffer ?? new Memory(options.blockBases + OVERSHOOT + SLACK)
    this.bases = new Column(new ByteBuffer(memory), spare && new Int32Array(spare.starts.buffer))
    this.names = spare?.names ?? new Column()
    this.text = options.keepText ? (spare?.text ?? new Column()) : undefined
    this.letters = options.keepLetters
      ? (spare?.letters ?? { bases: new Column(), qualities: new Column() })
      : undefined
    for (const column of [this.names, this.text, this.letters?.bases, this.letters?.qualities]) column?.clear()
  }

  endRecord(): void {
    this.bases.data.appendByte(BREAK)
    this.endPart()
  }

  endPart(): void {
    this.bases.endItem()
    this.text?.endItem()
    this.letters?.bases.endItem()
    this.letters?.qualities.endItem()
  }

  build(unfinished: boolean): SequenceBlock {
    const { bases, names, text, letters, firstRecord, firstOffset } = this
    const { count, data } = bases
    const codes = new Uint8Array(data.bytes.buffer, 0, data.length)
    const starts = bases.starts.subarray(0, count + 1)
    return {
      count,
      codes,
      starts,
      names,
      text,
      letters,
      firstRecord,
      firstOffset,
      unfinished,
      isFastq: false,
      consumed: 0,
      size: undefined,
    }
  }
}

/** The bases of a record that lie in this block. */
export function basesIn(block: SequenceBlock, record: number): number {
  const closed = !block.unfinished || record < block.count - 1
  return block.starts[record + 1] - block.starts[record] - (closed ? 1 : 0)
}

/** The memory that a block's columns take. */
export function bytesIn({ codes, names, text }: SequenceBlock): number {
  return codes.buffer.byteLength + names.data.bytes.length + (text?.data.bytes.length ?? 0)
}

/** What messages call a record. */
export function recordLabel(file: string, block: SequenceBlock, record: number): string {
  return `${file}, record ${block.firstRecord + record + 1} (${block.names.copy(record).toString()})`
}
