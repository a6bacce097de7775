import { ByteBuffer } from '../../codec/bytes.js'
import { settingsOf } from '../index/settings.js'
import { type ReadClassifier, SECTION_BASES } from './classifier.js'
import type { Finding } from './evidence/read-group.js'
import { Mate, type MateColumns } from './mate.js'
import { type LabelOptions, Labels } from './output/labels.js'
import { LineWriter } from './output/lines.js'
import type { Tally } from './output/tally.js'

export interface BatchInput {
  count: number
  mates: MateColumns[]
}

export interface Labelled {
  /** A line for each read. */
  lines: Uint8Array
  /** 1 for each read that got a class. */
  classified: Uint8Array
  tally: Tally
}

/** Enough short reads for their lookups to overlap in the last round too. */
const GROUP_BASES = 16_000

/** Classifies batches on one thread, a group of reads at a time. */
export class BatchLabeller {
  private readonly sides = [new Mate(), new Mate()]
  private readonly pairs = new ByteBuffer(2 * GROUP_BASES)
  private readonly labels: Labels
  private readonly lines: LineWriter

  constructor(
    private readonly classifier: ReadClassifier,
    options: LabelOptions,
  ) {
    const { classes, schema } = classifier.snapshot
    this.labels = new Labels(classes, classifier.tree, options)
    this.lines = new LineWriter(this.labels, options, settingsOf(schema).k)
  }

  /** Pauses before each group. It takes one batch at a time. */
  *label({ count, mates: columns }: BatchInput): Generator<void, Labelled> {
    const mates: Mate[] = []
    for (const side of columns) mates.push(this.sides[mates.length].load(side))
    const classified = new Uint8Array(count)
    for (let first = 0; first < count; first += this.labelGroup(mates, first, classified)) yield
    return { lines: this.lines.take(), classified, tally: this.labels.takeTally() }
  }

  /** Drops what it has made of a batch that will not be finished. */
  abandon(): void {
    this.lines.take()
    this.labels.takeTally()
  }

  /** Returns how many reads it took. */
  private labelGroup(mates: Mate[], first: number, classified: Uint8Array): number {
    const lengths = lengthsFrom(mates, first, classified.length)
    this.decide(mates, first, lengths.length, this.weigh(mates, first, lengths), classified)
    return lengths.length
  }

  private weigh(mates: Mate[], first: number, lengths: number[]): readonly Finding[] {
    const { pairs } = this
    // Single reads lie end to end already.
    if (mates.length === 1) return this.classifier.weigh(mates[0].codes.view, mates[0].startOf(first), lengths)
    pairs.length = 0
    for (let read = first; read < first + lengths.length; read++) {
      for (const mate of mates) pairs.append(mate.codes, mate.startOf(read), mate.endOf(read))
    }
    return this.classifier.weigh(pairs.view, 0, lengths)
  }

  private decide(
    mates: Mate[],
    first: number,
    count: number,
    findings: readonly Finding[],
    classified: Uint8Array,
  ): void {
    const { labels } = this
    for (let n = 0; n < count; n++) {
      const best = labels.of(findings[n].classes)
      const given = this.classifier.givesLabel(findings[n]) ? best : labels.none
      labels.count(given)
      classified[first + n] = +(given !== labels.none)
      this.lines.write(mates, first + n, given, best, findings[n])
    }
  }
}

/** How many codes each read, or pair, has in the group that begins with `first`. */
function lengthsFrom(mates: Mate[], first: number, count: number): number[] {
  const lengths: number[] = []
  for (let read = first, total = 0; read < count && total < GROUP_BASES; read++) {
    let length = 0
    for (let i = 0; i < mates.length; i++) length += mates[i].basesOf(read) + 1
    if (length > SECTION_BASES && read > first) break
    lengths.push(length)
    total += length
  }
  return lengths
}
