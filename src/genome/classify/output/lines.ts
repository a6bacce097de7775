import { ByteBuffer } from '../../../codec/bytes.js'
import { lesser } from '../../../codec/integers.js'
import { writeNumber } from '../../report/lines.js'
import type { Finding } from '../evidence/read-group.js'
import type { Mate } from '../mate.js'
import { type Label, type LabelOptions, type Labels, LISTED } from './labels.js'

const [C, U, TAB, LF, COMMA, COLON, BAR, DASH, DOT, ZERO, SPACE] = Buffer.from('CU\t\n,:|-.0 ')
/** A colon and a score with three decimals. */
const SCORE_BYTES = 6
/** The scores of a larger tie, which are all the same, are given for only its first classes. */
const MAX_SCORED = 16

/** Writes the line of each read or pair. */
export class LineWriter {
  private readonly out = new ByteBuffer(1 << 20)
  private readonly isKraken: boolean
  /** Those of the read in hand, if its label lists them. */
  private readonly ids: number[] = []

  constructor(
    private readonly labels: Labels,
    { format }: LabelOptions,
    private readonly k: number,
  ) {
    this.isKraken = format === 'kraken'
  }

  /** `best` is the label of the finding, which a read may have been denied. */
  write(mates: Mate[], read: number, given: Label, best: Label, { classes, score }: Finding): void {
    const { out } = this
    const tied = best.text === LISTED ? classes.listIds(this.ids) : 0
    this.writeTwo(given === this.labels.none ? U : C, TAB)
    mates[0].writeName(read, mates.length > 1, out)
    if (given.text === LISTED) this.writeTie(tied)
    else this.writeText(TAB, given.text)
    for (let i = 0; i < mates.length; i++) {
      out.appendByte(i === 0 ? TAB : BAR)
      writeNumber(mates[i].basesOf(read), out)
    }
    if (this.isKraken) this.writeKmers(mates, read, best, score)
    else this.writeScores(best, tied, score)
    out.appendByte(LF)
  }

  /** The lines since the last call. */
  take(): Uint8Array {
    const lines = new Uint8Array(this.out.contents())
    this.out.length = 0
    return lines
  }

  /** The names of the first `count` of `ids`. Those of neighbouring ids are copied together. */
  private writeTie(count: number): void {
    const { ids } = this
    for (let first = 0, end = 1; first < count; first = end++) {
      while (end < count && ids[end] === ids[end - 1] + 1) end++
      this.writeTexts(first === 0 ? TAB : COMMA, ids[first], ids[end - 1] + 1)
    }
  }

  private writeScores(best: Label, tied: number, score: number): void {
    if (best === this.labels.none) return this.writeTwo(TAB, DASH)
    const { out, ids } = this
    const thousandths = (score * 1000 + 0.5) | 0
    const whole = (COLON << 16) | ((ZERO + +(thousandths === 1000)) << 8) | DOT
    const decimals = threeDigits(thousandths % 1000)
    for (let i = 0, count = tied === 0 ? 1 : lesser(tied, MAX_SCORED); i < count; i++) {
      this.writeText(i === 0 ? TAB : COMMA, tied === 0 ? best.text : ids[i])
      out.reserve(SCORE_BYTES)
      out.view.setInt32(out.length, whole << 8)
      out.view.setInt32(out.length + 3, decimals << 8)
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
    this.writeTexts(separator, text, text + 1)
  }

  /** The separator takes the place of the first one's comma. */
  private writeTexts(separator: number, from: number, to: number): void {
    const { out } = this
    const { data, starts } = this.labels.texts
    const start = out.length
    out.append(data, starts[from], starts[to])
    out.bytes[start] = separator
  }

  private writeTwo(first: number, second: number): void {
    this.out.appendByte(first)
    this.out.appendByte(second)
  }
}

/** As the low three bytes of a word. */
function threeDigits(number: number): number {
  return ((ZERO + ((number / 100) | 0)) << 16) | ((ZERO + (((number / 10) | 0) % 10)) << 8) | (ZERO + (number % 10))
}
