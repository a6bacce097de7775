import { ByteBuffer } from '../../../codec/bytes.js'
import { settingsOf } from '../../index/settings.js'
import { writeNumber } from '../../report/lines.js'
import { stemEnd } from '../../sequence/mate-names.js'
import { type ReadClassifier, SECTION_BASES } from '../classifier.js'
import type { Finding } from '../evidence/read-group.js'
import { type Label, type LabelOptions, Labels } from './labels.js'
import type { Tally } from './tally.js'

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
  tally: Tally
}

const [C, U, TAB, LF, COMMA, COLON, BAR, DASH, DOT, ZERO, SPACE] = Buffer.from('CU\t\n,:|-.0 ')

/** Enough short reads for their lookups to overlap. */
const GROUP_BASES = 4000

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

  get bases(): number {
    return this.end - 1 - this.start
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
  private readonly labels: Labels
  private readonly k: number

  constructor(
    private readonly classifier: ReadClassifier,
    private readonly options: LabelOptions,
  ) {
    const { classes, schema } = classifier.snapshot
    this.labels = new Labels(classes, classifier.tree, options)
    this.k = settingsOf(schema).k
  }

  label(count: number, columns: MateColumns[]): Labelled {
    const mates = columns.map((side) => new Mate(side))
    const classified = new Uint8Array(count)
    this.out.length = 0
    for (let first = 0; first < count;) {
      const lengths = lengthsFrom(mates, first, count)
      const findings = this.weigh(mates, first, lengths)
      for (let n = 0; n < lengths.length; n++) {
        for (const mate of mates) mate.moveTo(first)
        classified[first++] = +this.writeLine(mates, findings[n])
      }
    }
    return { lines: new Uint8Array(this.out.contents()), classified, tally: this.labels.takeTally() }
  }

  private weigh(mates: Mate[], first: number, lengths: number[]): readonly Finding[] {
    const { group } = this
    mates[0].moveTo(first)
    // Single reads lie end to end already.
    if (mates.length === 1) return this.classifier.weigh(mates[0].codes.view, mates[0].start, lengths)
    group.length = 0
    for (let read = first; read < first + lengths.length; read++) {
      for (const mate of mates) {
        mate.moveTo(read)
        group.append(mate.codes, mate.start, mate.end)
      }
    }
    return this.classifier.weigh(group.view, 0, lengths)
  }

  /** Returns whether the read is classified. */
  private writeLine(mates: Mate[], finding: Finding): boolean {
    const { out, labels } = this
    const read = mates[0]
    const best = labels.of(finding.classes)
    const isClassified = this.classifier.givesLabel(finding)
    const given = isClassified ? best : labels.none
    labels.count(given)
    out.appendByte(isClassified ? C : U)
    out.appendByte(TAB)
    out.append(read.names, read.nameStart, mates.length > 1 ? read.stemEnd : read.nameEnd)
    this.writeText(TAB, given.text)
    for (let i = 0; i < mates.length; i++) {
      out.appendByte(i === 0 ? TAB : BAR)
      writeNumber(mates[i].bases, out)
    }
    if (this.options.format === 'kraken') this.writeKmers(mates, best, finding.score)
    else this.writeScores(best, finding.score)
    out.appendByte(LF)
    return isClassified
  }

  private writeScores({ scored }: Label, score: number): void {
    const { out } = this
    for (let i = 0; i < scored.length; i++) {
      this.writeText(i === 0 ? TAB : COMMA, scored[i])
      out.appendByte(COLON)
      this.writeShare(score)
    }
    if (scored.length > 0) return
    out.appendByte(TAB)
    out.appendByte(DASH)
  }

  /** Kraken 2 lists the taxon of each k-mer. Here the score's share of each mate's k-mers is given to the best taxon. */
  private writeKmers(mates: Mate[], best: Label, score: number): void {
    const { none } = this.labels
    for (let i = 0; i < mates.length; i++) {
      const kmers = Math.max(0, mates[i].bases - this.k + 1)
      const held = best === none ? 0 : Math.round(score * kmers)
      const separator = i === 0 ? TAB : SPACE
      if (i > 0) this.out.appendText(' |:|')
      if (held > 0) this.writeCount(separator, best, held)
      if (held < kmers || held === 0) this.writeCount(held > 0 ? SPACE : separator, none, kmers - held)
    }
  }

  private writeCount(separator: number, { text }: Label, kmers: number): void {
    this.writeText(separator, text)
    this.out.appendByte(COLON)
    writeNumber(kmers, this.out)
  }

  private writeText(separator: number, text: number): void {
    const { data, starts } = this.labels.texts
    this.out.appendByte(separator)
    this.out.append(data, starts[text], starts[text + 1])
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

/** How many codes each read, or pair, has in the group that begins with `first`. */
function lengthsFrom(mates: Mate[], first: number, count: number): number[] {
  const lengths: number[] = []
  for (let read = first, total = 0; read < count && total < GROUP_BASES; read++) {
    let length = 0
    for (const mate of mates) length += mate.moveTo(read)
    if (length > SECTION_BASES && read > first) break
    lengths.push(length)
    total += length
  }
  return lengths
}
