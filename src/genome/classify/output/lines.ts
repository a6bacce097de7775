import { ByteBuffer } from '../../../codec/bytes.js'
import { writeNumber } from '../../report/lines.js'
import type { Mate } from '../mate.js'
import type { Label, LabelOptions, Labels } from './labels.js'

const [C, U, TAB, LF, COMMA, COLON, BAR, DASH, DOT, ZERO, SPACE] = Buffer.from('CU\t\n,:|-.0 ')
/** A colon and a score with three decimals. */
const SCORE_BYTES = 6

/** Writes the line of each read or pair. */
export class LineWriter {
  private readonly out = new ByteBuffer(1 << 20)
  private readonly isKraken: boolean

  constructor(
    private readonly labels: Labels,
    { format }: LabelOptions,
    private readonly k: number,
  ) {
    this.isKraken = format === 'kraken'
  }

  /** The score is that of `best`, which a read may have been denied. */
  write(mates: Mate[], read: number, given: Label, best: Label, score: number): void {
    const { out } = this
    this.writeTwo(given === this.labels.none ? U : C, TAB)
    mates[0].writeName(read, mates.length > 1, out)
    this.writeText(TAB, given.text)
    for (let i = 0; i < mates.length; i++) {
      out.appendByte(i === 0 ? TAB : BAR)
      writeNumber(mates[i].basesOf(read), out)
    }
    if (this.isKraken) this.writeKmers(mates, read, best, score)
    else this.writeScores(best, (score * 1000 + 0.5) | 0)
    out.appendByte(LF)
  }

  /** The lines since the last call. */
  take(): Uint8Array {
    const lines = new Uint8Array(this.out.contents())
    this.out.length = 0
    return lines
  }

  private writeScores({ scored }: Label, thousandths: number): void {
    const { out } = this
    if (scored.length === 0) this.writeTwo(TAB, DASH)
    for (let i = 0; i < scored.length; i++) {
      this.writeText(i === 0 ? TAB : COMMA, scored[i])
      out.reserve(SCORE_BYTES)
      const { bytes, length } = out
      bytes[length] = COLON
      bytes[length + 1] = ZERO + +(thousandths === 1000)
      bytes[length + 2] = DOT
      bytes[length + 3] = ZERO + (((thousandths / 100) | 0) % 10)
      bytes[length + 4] = ZERO + (((thousandths / 10) | 0) % 10)
      bytes[length + 5] = ZERO + (thousandths % 10)
      out.length += SCORE_BYTES
    }
  }

  /** Kraken 2 lists the taxon of each k-mer. Here the score's share of each mate's k-mers is given to the best taxon. */
  private writeKmers(mates: Mate[], read: number, best: Label, score: number): void {
    const { none } = this.labels
    for (let i = 0; i < mates.length; i++) {
      const kmers = Math.max(0, mates[i].basesOf(read) - this.k + 1)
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

  private writeTwo(first: number, second: number): void {
    this.out.appendByte(first)
    this.out.appendByte(second)
  }
}
