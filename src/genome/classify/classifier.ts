import { ByteBuffer } from '../../codec/bytes.js'
import { NO_CLASS, type Snapshot } from '../../engine/index.js'
import { StoreError } from '../../errors.js'
import { settingsOf } from '../index/settings.js'
import { BREAK, checkedSequence, encodeBases } from '../sequence/bases.js'
import { Strands } from '../sequence/strands.js'
import { Evidence } from './evidence.js'
import { ExactCount } from './exact-count.js'
import { Sample } from './sample.js'
import { Threshold } from './threshold.js'
import { SampledWindows } from './windows.js'

export interface ReadClassOptions {
  /** The least share of a read's k-mers that its class must hold, from 0 to 1. Default: 0. */
  confidence?: number
  /** Only this class, or these, are considered. An unknown class throws. */
  class?: string | readonly string[]
}

export interface ReadClasses {
  /** The class that holds most of the read's k-mers: none if the read is unclassified, several on a tie. */
  classes: string[]
  /** The share of the read's k-mers that a class holds. Where a sample settles the read, it is the sample's share. */
  scores: Record<string, number>
}

/** Shorter k-mers match by chance so often that one says little about its neighbours, so all are looked at. */
const MIN_SAMPLED_K = 16
/** How often a random read may match enough of a store to be labelled. Real sequences do so far more often. */
const CHANCE = 1e-7
/**
 * Foreign reads are searched from end to end, and take most of the time. Looking at two windows in five can miss only a
 * match of k or k + 1 bases, and costs a quarter of a point of sensitivity on reads from other strains.
 */
const MIN_STEP = 2.5
/** About what an unflushed row takes besides its key. */
const ROW_OVERHEAD = 12

/** Labels one read after another against a snapshot. After `decide`, the verdict lasts until the next read. */
export class ReadClassifier {
  /** The classes with a score, best first, of which the first `winners` are the read's label. */
  readonly ids: number[] = []
  readonly scores: number[] = []
  scored = 0
  winners = 0
  private readonly choice: string | undefined
  private readonly confidence: number
  private readonly windows: SampledWindows
  private readonly evidence: Evidence
  private readonly sample: Sample
  private readonly threshold: Threshold
  private readonly exactCount: ExactCount
  private readonly tableRows: number
  /** The chance that a random window is any one stored k-mer. */
  private readonly matchChance: number
  private readonly codes = new ByteBuffer()

  constructor(
    readonly snapshot: Snapshot,
    options: ReadClassOptions,
  ) {
    const { k, canonical } = settingsOf(snapshot.schema)
    const { confidence = 0 } = options
    if (typeof confidence !== 'number' || !(confidence >= 0 && confidence <= 1)) {
      throw new StoreError('LEARNED_BAD_OPTION', `confidence must be a number from 0 to 1, not ${String(confidence)}`)
    }
    if (snapshot.schema.shard) {
      throw new StoreError('LEARNED_OUT_OF_RANGE', 'this store is one shard, and reads need them all: merge them')
    }
    const chosen = new Set(chosenClasses(snapshot, options).map((name) => snapshot.classes.get(name).id))
    this.choice = JSON.stringify(options.class)
    this.confidence = confidence
    // Half a k-mer apart, so that every base lies in two samples.
    this.windows = new SampledWindows(new Strands(k, canonical), k < MIN_SAMPLED_K ? 1 : k >> 1)
    this.evidence = new Evidence(snapshot, chosen, this.windows.strands)
    this.sample = new Sample(this.windows, this.evidence)
    this.threshold = new Threshold(this.windows, this.evidence, this.sample)
    this.exactCount = new ExactCount(this.windows, this.evidence, this.sample)
    this.tableRows = rowsOf(snapshot, chosen)
    this.matchChance = 2 / 4 ** k
  }

  /** Whether it can be used again in place of a new one. */
  serves(snapshot: Snapshot, { confidence = 0, class: choice }: ReadClassOptions): boolean {
    return snapshot === this.snapshot && confidence === this.confidence && JSON.stringify(choice) === this.choice
  }

  classify(read: string | Uint8Array, mate?: string | Uint8Array): ReadClasses {
    const { codes, snapshot } = this
    codes.length = 0
    for (const sequence of mate === undefined ? [read] : [read, mate]) {
      codes.reserve(checkedSequence(sequence).length)
      encodeBases(sequence, codes.bytes.subarray(codes.length))
      codes.length += sequence.length
      codes.appendByte(BREAK)
    }
    this.load(codes.view, 0, codes.length)
    this.decide(codes.length)
    const names = this.ids.slice(0, this.scored).map((id) => snapshot.classes.withId(id)!.name)
    const scores = Object.fromEntries(names.map((name, i) => [name, this.scores[i]]))
    return { classes: names.slice(0, this.winners), scores }
  }

  /** Takes the codes of some reads, each with its closing break. With several, more of their cache misses overlap. */
  load(codes: DataView, start: number, end: number): void {
    this.windows.load(codes, start, end)
    this.sample.screen()
  }

  /** Labels the next read, or pair, which ends at this offset of what was loaded. */
  decide(offset: number): void {
    this.windows.advance(offset)
    this.scored = this.winners = 0
    const wanted = this.leastHits()
    const leader = this.sample.clearLeader()
    if (leader === NO_CLASS || !this.settleFor(leader, wanted)) this.settleByCount(wanted)
  }

  /** Returns false if it is too close to call whether the leader holds enough of the read. */
  private settleFor(leader: number, wanted: number): boolean {
    const { sample, threshold } = this
    const { count, first, end } = this.windows
    const enough = wanted <= sample.surelyHeld || threshold.isMet(leader, wanted)
    if (enough === undefined) return false
    this.ids[0] = leader
    this.scores[0] = enough ? Math.max(sample.leaderHits / (end - first), wanted / count) : threshold.passed / count
    this.scored = 1
    this.winners = +enough
    return true
  }

  private settleByCount(wanted: number): void {
    const { count, strands, stride } = this.windows
    // A match that is long enough for a label cannot fall between longer steps either.
    this.exactCount.take(Math.max(MIN_STEP, Math.min(wanted, stride >> 2)))
    if (this.exactCount.hits.size === 0) return
    const ranking = [...this.exactCount.hits].sort((a, b) => b[1] - a[1] || a[0] - b[0])
    const most = ranking[0][1]
    for (const [id, hits] of ranking) {
      this.ids[this.scored] = id
      this.scores[this.scored++] = hits / this.windows.count
      if (hits === most) this.winners++
    }
    const leastOfRepeats = this.exactCount.hasComplexHit ? 0 : Math.min(strands.k, count / 2)
    if (most < Math.max(wanted, leastOfRepeats)) this.winners = 0
  }

  /** How many of the read's windows a class must hold: what `confidence` asks, and more than chance would give. */
  private leastHits(): number {
    const { count } = this.windows
    const rows = this.tableRows + this.snapshot.unflushedBytes / (ROW_OVERHEAD + this.windows.strands.k / 4)
    const expected = count * rows * this.matchChance
    // Six deviations above the mean, and then a run: a chance match goes on into the next window one time in four.
    const byChance = expected < CHANCE ? 1 : 1 + expected + 6 * Math.sqrt(expected) + Math.log2(expected / CHANCE) / 2
    // The margin keeps 0.07 of 100 windows from being rounded up to 8.
    return Math.ceil(Math.max(Math.min(byChance, count / 2), this.confidence * count - 1e-9))
  }
}

export function chosenClasses(snapshot: Snapshot, options: ReadClassOptions): string[] {
  return options.class === undefined ? snapshot.classes.entries.map(({ name }) => name) : [options.class].flat()
}

function rowsOf(snapshot: Snapshot, chosen: ReadonlySet<number>): number {
  let rows = 0
  for (const { classIds, classRows } of snapshot.tables) {
    for (const [place, id] of classIds.entries()) if (chosen.has(id)) rows += classRows[place]
  }
  return rows
}
