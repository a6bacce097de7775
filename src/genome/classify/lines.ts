import { UNCLASSIFIED } from '../../class-names.js'
import { ByteBuffer } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { writeNumber } from '../report/lines.js'
import { stemEnd } from '../sequence/mate-names.js'
import type { ReadClassifier } from './classifier.js'

/** The reads of one side of a batch, in a form that can be sent to a worker. */
export interface MateColumns {
  file: string
  codes: Uint8Array
  starts: Int32Array
  names: ArrayBufferLike
  nameStarts: Int32Array
  firstRecord: number
  first: number
  step: number
}

export interface Labelled {
  /** A line for each read. */
  lines: Uint8Array
  /** 1 for each read that got a class. */
  classified: Uint8Array
  /** Reads by label. */
  tally: Map<string, number>
}

const [C, U, TAB, LF, COMMA, COLON, BAR, DASH, DOT, ZERO] = Buffer.from('CU\t\n,:|-.0')

/** Enough short reads for their samples to fill a batch of probes. */
const GROUP_BASES = 2000

/** Points at one read after another of a batch's side. */
class Mate {
  record = 0
  readonly codes: ByteBuffer
  readonly names: ByteBuffer

  constructor(readonly columns: MateColumns) {
    this.codes = new ByteBuffer(columns.codes.buffer)
    this.names = new ByteBuffer(columns.names)
  }

  /** Returns how many codes the read has. */
  moveTo(read: number): number {
    this.record = this.columns.first + read * this.columns.step
    return this.end - this.start
  }

  get start(): number {
    return this.columns.starts[this.record]
  }

  /** After the closing break. */
  get end(): number {
    return this.columns.starts[this.record + 1]
  }

  get nameStart(): number {
    return this.columns.nameStarts[this.record]
  }

  get nameEnd(): number {
    return this.columns.nameStarts[this.record + 1]
  }

  get stemEnd(): number {
    return stemEnd(this.names.bytes, this.nameStart, this.nameEnd)
  }
}

/** Classifies batches, and writes the line of each read or pair. */
export class LineWriter {
  private readonly out = new ByteBuffer(1 << 20)
  private readonly group = new ByteBuffer(2 * GROUP_BASES)
  /** By id; the unnamed class's is `unclassified`. */
  private readonly labels: string[] = [UNCLASSIFIED]
  private readonly encoded: Column
  private readonly readsById: Int32Array

  constructor(private readonly classifier: ReadClassifier) {
    for (const { id, name } of classifier.snapshot.classes.entries) this.labels[id] = name
    this.readsById = new Int32Array(this.labels.length)
    this.encoded = Column.of(Array.from(this.labels, (name) => Buffer.from(name ?? '')))
  }

  label(count: number, columns: MateColumns[]): Labelled {
    const { labels, readsById } = this
    const mates = columns.map((side) => new Mate(side))
    const classified = new Uint8Array(count)
    const tally = new Map<string, number>()
    this.out.length = 0
    readsById.fill(0)
    for (let read = 0; read < count;) read = this.labelGroup(mates, read, classified, tally)
    for (const [id, reads] of readsById.entries()) if (reads > 0) tally.set(labels[id], reads)
    return { lines: new Uint8Array(this.out.contents()), classified, tally }
  }

  /** Labels some reads from `read` on, and returns the read after them. */
  private labelGroup(mates: Mate[], read: number, classified: Uint8Array, ties: Map<string, number>): number {
    const { classifier } = this
    const end = this.load(mates, read, classified.length)
    for (let offset = 0; read < end; read++) {
      for (const mate of mates) offset += mate.moveTo(read)
      classifier.decide(offset)
      this.writeLine(mates)
      const { ids, winners } = classifier
      classified[read] = +(winners > 0)
      if (winners <= 1) this.readsById[winners === 0 ? 0 : ids[0]]++
      else this.countTie(ties)
    }
    return end
  }

  private countTie(ties: Map<string, number>): void {
    const { ids, winners } = this.classifier
    const names = ids.slice(0, winners).map((id) => this.labels[id])
    ties.set(names.join(), (ties.get(names.join()) ?? 0) + 1)
  }

  /** Gives the classifier a group of reads from `read` on, and returns the read after them. */
  private load(mates: Mate[], read: number, count: number): number {
    const { group } = this
    if (mates.length === 1) {
      // Single reads lie end to end already.
      const [reads] = mates
      reads.moveTo(read)
      const { start } = reads
      while (++read < count && reads.end - start < GROUP_BASES) reads.moveTo(read)
      this.classifier.load(reads.codes.view, start, reads.end)
      return read
    }
    for (group.length = 0; read < count && group.length < GROUP_BASES; read++) {
      for (const mate of mates) {
        mate.moveTo(read)
        group.append(mate.codes, mate.start, mate.end)
      }
    }
    this.classifier.load(group.view, 0, group.length)
    return read
  }

  private writeLine(mates: Mate[]): void {
    const { out } = this
    const { ids, scores, scored, winners } = this.classifier
    const read = mates[0]
    out.appendByte(winners > 0 ? C : U)
    out.appendByte(TAB)
    out.append(read.names, read.nameStart, mates.length > 1 ? read.stemEnd : read.nameEnd)
    this.writeLabel(TAB, winners > 0 ? ids[0] : 0)
    for (let i = 1; i < winners; i++) this.writeLabel(COMMA, ids[i])
    for (let i = 0; i < mates.length; i++) {
      out.appendByte(i === 0 ? TAB : BAR)
      writeNumber(mates[i].end - 1 - mates[i].start, out)
    }
    for (let i = 0; i < scored; i++) {
      this.writeLabel(i === 0 ? TAB : COMMA, ids[i])
      out.appendByte(COLON)
      this.writeShare(scores[i])
    }
    if (scored === 0) {
      out.appendByte(TAB)
      out.appendByte(DASH)
    }
    out.appendByte(LF)
  }

  private writeLabel(separator: number, id: number): void {
    const { data, starts } = this.encoded
    this.out.appendByte(separator)
    this.out.append(data, starts[id], starts[id + 1])
  }

  /** With three decimals. */
  private writeShare(share: number): void {
    const thousandths = (share * 1000 + 0.5) | 0
    this.out.appendByte(ZERO + +(thousandths === 1000))
    this.out.appendByte(DOT)
    this.out.appendByte(ZERO + (((thousandths / 100) | 0) % 10))
    this.out.appendByte(ZERO + (((thousandths / 10) | 0) % 10))
    this.out.appendByte(ZERO + (thousandths % 10))
  }
}
