import type { Column } from '../../codec/column.js'
import { badInput, type StoreError, wholeNumber } from '../../errors.js'
import { BLANK, BREAK, CODES, describeByte, encodeRun, LINE_END, notABase } from './bases.js'
import { BLOCK_BASES, BlockBuilder, type BlockOptions, type SequenceBlock } from './block.js'
import { copyWord, lineEnd, qualityEnd } from './runs.js'

export interface ParserOptions extends BlockOptions {
  /** Bases of a lower Phred quality (offset 33) break windows, as N does. */
  minQuality?: number
  /** The most that a record held whole may take: a byte for each base, and its text with `keepText`. */
  maxRecordBytes?: number
}

const [FASTA_TITLE, FASTQ_TITLE, PLUS, HASH, SEMICOLON, LF] = Buffer.from('>@+#;\n')
const BYTE_ORDER_MARK = Buffer.from('\ufeff')
const QUALITY_OFFSET = 33
const MAX_NAME_BYTES = 1 << 16
const MAX_TEXT_BYTES = 8 << 20
/** Columns have 32-bit offsets. */
const MAX_RECORD_BYTES = 2 ** 31 - 2 ** 26

// What the parser expects next. A chunk may end in any state.
const TITLE = 0
const NAME = 1
const SKIPPED_LINE = 2
const BASES = 3
const QUALITIES = 4
const QUALITY_LINE_END = 5

/**
 * Turns FASTA or FASTQ text, cut into chunks anywhere, into blocks. The first title decides the format. CR and LF each
 * end a line, and empty lines mean nothing, which covers every convention.
 */
export class SequenceParser {
  private readonly options: ParserOptions & { blockBases: number }
  private readonly blockRecords: number
  private readonly maxRecordBytes: number
  private readonly lowestQuality: number
  private block: BlockBuilder
  private full: SequenceBlock | undefined
  private state = TITLE
  private stateAfterLine = TITLE
  /** The first character of titles; 0 before the first. */
  private marker = 0
  private atLineStart = true
  /** Records begun, and the bases and qualities of the last. */
  private records = 0
  private length = 0
  private qualities = 0
  private chunk: Uint8Array = new Uint8Array(0)
  /** Where the text of the chunk that is yet to be kept starts. */
  private keptTo = 0

  constructor(
    private readonly source: string,
    { blockBases = BLOCK_BASES, minQuality = 0, ...options }: ParserOptions = {},
  ) {
    this.options = { ...options, blockBases: wholeNumber('blockBases', blockBases, 1, 2 ** 30) }
    this.blockRecords = options.blockRecords ?? Infinity
    this.maxRecordBytes = Math.min(options.maxRecordBytes ?? Infinity, MAX_RECORD_BYTES)
    this.lowestQuality = QUALITY_OFFSET + wholeNumber('minQuality', minQuality, 0, 93)
    this.block = new BlockBuilder(this.options, 0, 0)
  }

  get isFastq(): boolean {
    return this.marker === FASTQ_TITLE
  }

  /** Parses a chunk, and yields the blocks that it fills. */
  *push(chunk: Uint8Array): Generator<SequenceBlock> {
    const text = new DataView(chunk.buffer, chunk.byteOffset, chunk.length)
    this.chunk = chunk
    this.keptTo = 0
    for (let at = 0; at < chunk.length;) {
      at = this.parse(text, at, chunk.length)
      if (this.full) yield this.full
      this.full = undefined
    }
    this.keepText(chunk.length)
    this.checkRecordSize()
  }

  /** Ends the input, and returns the last block if there were records. `mayBeCut` asks for proof that it is whole. */
  finish(mayBeCut = false): SequenceBlock | undefined {
    if (this.records === 0) return undefined
    // FASTQ has the length of its quality for proof, but FASTA only a line end.
    const endsLine = this.state === BASES && this.atLineStart
    if (mayBeCut && this.marker === FASTA_TITLE && !endsLine) throw this.error('it is truncated inside a line')
    if (this.state === NAME) this.endName()
    const state = this.state === SKIPPED_LINE ? this.stateAfterLine : this.state
    if (this.marker === FASTQ_TITLE && state === BASES) throw this.error('it is truncated before its quality line')
    if (state === QUALITIES && this.qualities < this.length) throw this.error(this.qualityMismatch('shorter'))
    // The text may be written out with more after it.
    const text = this.block.text?.data
    if (text && CODES[text.bytes[text.length - 1]] !== LINE_END) text.appendByte(LF)
    this.block.endRecord()
    return this.block.build(false)
  }

  /** An error that names the file and the record being read. */
  error(problem: string, cause?: unknown): StoreError {
    const { names } = this.block
    const name = this.state === NAME || names.count === 0 ? '' : ` (${names.copy(names.count - 1).toString()})`
    const record = `record ${Math.max(1, this.records)}${name}`
    return badInput(`${this.source}, ${record}: ${problem}`, cause)
  }

  /** Goes on until the chunk ends or a block is full. */
  private parse(text: DataView, at: number, end: number): number {
    while (at < end && this.full === undefined) {
      if (this.state === TITLE) at = this.findTitle(text, at)
      if (this.state === NAME) at = this.readName(text, at, end)
      if (this.state === SKIPPED_LINE) at = this.skipLine(text, at, end)
      if (this.state === BASES && this.full === undefined) at = this.readBases(text, at, end)
      if (this.state === SKIPPED_LINE) at = this.skipLine(text, at, end)
      if (this.state === QUALITIES) at = this.readQualities(text, at, end)
      if (this.state === QUALITY_LINE_END && at < end) at = this.endQualityLine(text, at)
    }
    return at
  }

  private findTitle(text: DataView, at: number): number {
    const byte = text.getUint8(at)
    if (this.marker === 0 && (byte === FASTA_TITLE || byte === FASTQ_TITLE)) this.marker = byte
    if (byte === this.marker && byte !== 0) this.beginRecord(at)
    else if (CODES[byte] !== LINE_END && CODES[byte] !== BLANK && !this.skipsAsNoise(byte)) throw this.noTitle(byte)
    return at + 1
  }

  /** Skips a comment, or a byte-order mark, which joining files can leave at the start of any line. */
  private skipsAsNoise(byte: number): boolean {
    if (byte !== HASH && byte !== SEMICOLON) return BYTE_ORDER_MARK.includes(byte)
    this.skipLineThen(this.state)
    return true
  }

  private beginRecord(at: number): void {
    if (this.records === 0) this.keptTo = at
    else {
      this.keepText(at)
      this.checkRecordSize()
      this.block.endRecord()
      if (this.isBlockFull()) this.endBlock(false)
    }
    this.records++
    this.length = this.qualities = 0
    this.state = NAME
  }

  private isBlockFull(): boolean {
    const { bases, names, text } = this.block
    const { blockBases } = this.options
    if (bases.data.length >= blockBases || bases.count >= this.blockRecords) return true
    // Names and titles count too, or a run of empty records would fill memory.
    return (
      names.data.length >= blockBases + MAX_NAME_BYTES || (text !== undefined && text.data.length >= MAX_TEXT_BYTES)
    )
  }

  private checkRecordSize(): void {
    const { bases, text } = this.block
    if (openBytes(bases) + (text ? openBytes(text) : 0) <= this.maxRecordBytes) return
    const limit = `${Math.floor(this.maxRecordBytes / 2 ** 20).toLocaleString('en')} MiB`
    const advice = this.maxRecordBytes < MAX_RECORD_BYTES ? ', and rises with --memory' : ''
    throw this.error(`it is too long to hold whole: the limit is ${limit}${advice}`)
  }

  private readName(text: DataView, at: number, end: number): number {
    const { data, starts, count } = this.block.names
    if (data.length === starts[count]) while (at < end && CODES[text.getUint8(at)] === BLANK) at++
    const limit = Math.min(end, at + MAX_NAME_BYTES + 1)
    data.reserve(limit - at)
    const stop = copyWord(text, at, limit, data.view, data.length)
    data.length += stop - at
    if (data.length - starts[count] > MAX_NAME_BYTES) throw this.error(`its name is over ${MAX_NAME_BYTES} bytes long`)
    if (stop < end) this.endName()
    return stop
  }

  private endName(): void {
    const { names } = this.block
    if (names.data.length === names.starts[names.count]) names.data.appendText(String(this.records))
    names.endItem()
    this.skipLineThen(BASES)
  }

  private skipLineThen(state: number): void {
    this.stateAfterLine = state
    this.state = SKIPPED_LINE
  }

  private skipLine(text: DataView, at: number, end: number): number {
    at = lineEnd(text, at, end)
    if (at === end) return end
    this.state = this.stateAfterLine
    this.atLineStart = true
    return at + 1
  }

  private readBases(text: DataView, at: number, end: number): number {
    const codes = this.block.bases.data
    const splits = this.options.splitRecords && (this.marker === FASTA_TITLE || this.lowestQuality === QUALITY_OFFSET)
    while (at < end) {
      const room = splits ? this.options.blockBases - codes.length : 1 << 15
      const limit = Math.min(end, at + room)
      codes.reserve(limit - at)
      const stop = encodeRun(text, at, limit, codes.view, codes.length)
      if (stop > at) this.atLineStart = false
      this.block.letters?.bases.data.appendArray(this.chunk.subarray(at, stop))
      codes.length += stop - at
      this.length += stop - at
      if (stop === end) break
      const byte = text.getUint8(stop)
      at = stop + 1
      if (CODES[byte] === LINE_END) this.atLineStart = true
      else if (CODES[byte] <= BREAK) {
        if (splits) this.splitRecord(stop)
        return stop
      } else if (CODES[byte] !== BLANK) {
        this.endBases(byte, stop)
        return at
      }
    }
    return end
  }

  private endBases(byte: number, at: number): void {
    if (this.marker === FASTA_TITLE) {
      // Also in mid-line, where joining files leaves it if the first has no final line end.
      if (byte === FASTA_TITLE) return this.beginRecord(at)
      if (byte === BYTE_ORDER_MARK[0]) this.atLineStart = true
    } else if (this.atLineStart) {
      if (byte === PLUS) return this.skipLineThen(QUALITIES)
      if (byte === FASTQ_TITLE) throw this.error("the next title comes before its '+' line and quality")
    }
    if (!this.atLineStart || !this.skipsAsNoise(byte)) throw this.error(notABase(byte))
  }

  /** Qualities are counted, not recognised: a line of them can start with any character. */
  private readQualities(text: DataView, at: number, end: number): number {
    while (at < end && this.qualities < this.length) {
      const stop = qualityEnd(text, at, Math.min(end, at + this.length - this.qualities))
      if (this.lowestQuality > QUALITY_OFFSET) this.mask(text, at, stop)
      this.block.letters?.qualities.data.appendArray(this.chunk.subarray(at, stop))
      if (stop > at) this.qualities += stop - at
      else if (CODES[text.getUint8(at)] !== LINE_END) throw this.badQuality(text.getUint8(at))
      at = Math.max(stop, at + 1)
    }
    if (this.qualities === this.length) this.state = QUALITY_LINE_END
    return at
  }

  private mask(text: DataView, at: number, end: number): void {
    const { bytes, length } = this.block.bases.data
    const { lowestQuality } = this
    for (let base = length - this.length + this.qualities; at < end; at++, base++) {
      if (text.getUint8(at) < lowestQuality) bytes[base] = BREAK
    }
  }

  private endQualityLine(text: DataView, at: number): number {
    const byte = text.getUint8(at)
    // An empty read may lack its empty quality line.
    if (this.length === 0 && byte === FASTQ_TITLE) this.beginRecord(at)
    else if (CODES[byte] === LINE_END) this.state = TITLE
    else if (CODES[byte] !== BLANK) throw this.error(this.qualityMismatch('shorter or longer'))
    return at + 1
  }

  private splitRecord(at: number): void {
    this.keepText(at)
    this.block.endPart()
    const { names } = this.block
    this.endBlock(true)
    this.block.names.pushFrom(names, names.count - 1)
  }

  private endBlock(unfinished: boolean): void {
    this.full = this.block.build(unfinished)
    this.block = unfinished
      ? new BlockBuilder(this.options, this.records - 1, this.length)
      : new BlockBuilder(this.options, this.records, 0)
  }

  private keepText(end: number): void {
    if (this.records > 0) this.block.text?.data.appendArray(this.chunk.subarray(this.keptTo, end))
    this.keptTo = end
  }

  private qualityMismatch(how: string): string {
    return `its quality is ${how} than its sequence of ${this.length} bases`
  }

  private badQuality(byte: number): StoreError {
    return this.error(
      `after ${this.qualities} qualities for ${this.length} bases, ${describeByte(byte)} is not a quality`,
    )
  }

  private noTitle(byte: number): StoreError {
    if (this.records > 0) {
      return this.error(`${describeByte(byte)} follows it, not a title: ${this.qualityMismatch('shorter or longer')}`)
    }
    const problem =
      byte >= 0xfe || byte === 0
        ? 'it is binary or UTF-16, not plain text'
        : `it starts with ${describeByte(byte)}, not with '>' or '@'`
    return badInput(`${this.source} is not FASTA or FASTQ: ${problem}`)
  }
}

/** The bytes of the item that is being written. */
function openBytes({ data, starts, count }: Column): number {
  return data.length - starts[count]
}
