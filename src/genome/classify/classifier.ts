import { ByteBuffer } from '../../codec/bytes.js'
import { Strands } from '../../codec/strands.js'
import { ROW_HEADER } from '../../engine/row-log.js'
import type { Moment, View } from '../../engine/view.js'
import { StoreError } from '../../errors.js'
import { BREAK, checkedSequence, encodeBases } from '../reader/bases.js'
import { settingsOf } from '../settings.js'
import { Census } from './census.js'
import { Evidence } from './evidence.js'
import { NOBODY } from './gate.js'
import { Quorum } from './quorum.js'
import { Sample } from './sample.js'
import { Windows } from './windows.js'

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

/** Labels one read after another against a view. After `decide`, the verdict lasts until the next read. */
export class Classifier {
  readonly view: View
  /** The classes with a score, best first, of which the first `winners` are the read's label. */
  readonly ids: number[] = []
  readonly scores: number[] = []
  scored = 0
  winners = 0
  private readonly moment: Moment
  private readonly choice: string | undefined
  private readonly confidence: number
  private readonly windows: Windows
  private readonly evidence: Evidence
  private readonly sample: Sample
  private readonly quorum: Quorum
  private readonly census: Census
  private readonly tableRows: number
  /** The chance that a random window is any one stored k-mer. */
  private readonly matchChance: number
  private readonly codes = new ByteBuffer()

  constructor(moment: Moment, options: ReadClassOptions) {
    const { view } = moment
    const { k, canonical } = settingsOf(view.schema)
    const { confidence = 0 } = options
    if (typeof confidence !== 'number' || !(confidence >= 0 && confidence <= 1)) {
      throw new StoreError('LEARNED_BAD_OPTION', `confidence must be a number from 0 to 1, not ${String(confidence)}`)
    }
    if (view.schema.shard) {
      throw new StoreError('LEARNED_OUT_OF_RANGE', 'this store is one shard, and reads need them all: merge them')
    }
    const chosen = new Set(chosenClasses(view, options).map((name) => view.classes.get(name).id))
    this.view = view
    this.moment = moment
    this.choice = JSON.stringify(options.class)
    this.confidence = confidence
    // Half a k-mer apart, so that every base lies in two samples.
    this.windows = new Windows(new Strands(k, canonical), k < MIN_SAMPLED_K ? 1 : k >> 1)
    this.evidence = new Evidence(moment, chosen, this.windows.strands)
    this.sample = new Sample(this.windows, this.evidence)
    this.quorum = new Quorum(this.windows, this.evidence, this.sample)
    this.census = new Census(this.windows, this.evidence, this.sample)
    this.tableRows = rowsOf(view, chosen)
    this.matchChance = 2 / 4 ** k
  }

  /** Whether it can be used again in place of a new one. */
  serves(moment: Moment, { confidence = 0, class: choice }: ReadClassOptions): boolean {
    return moment === this.moment && confidence === this.confidence && JSON.stringify(choice) === this.choice
  }

  classify(read: string | Uint8Array, mate?: string | Uint8Array): ReadClasses {
    const { codes, view } = this
    codes.length = 0
    for (const sequence of mate === undefined ? [read] : [read, mate]) {
      codes.reserve(checkedSequence(sequence).length)
      encodeBases(sequence, codes.bytes.subarray(codes.length))
      codes.length += sequence.length
      codes.appendByte(BREAK)
    }
    this.load(codes.view, 0, codes.length)
    this.decide(codes.length)
    const names = this.ids.slice(0, this.scored).map((id) => view.classes.withId(id)!.name)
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
    if (leader === NOBODY || !this.settleFor(leader, wanted)) this.settleByCensus(wanted)
  }

  /** Returns false if it is too close to call whether the leader holds enough of the read. */
  private settleFor(leader: number, wanted: number): boolean {
    const { sample, quorum } = this
    const { count, first, end } = this.windows
    const enough = wanted <= sample.surelyHeld || quorum.isMet(leader, wanted)
    if (enough === undefined) return false
    this.ids[0] = leader
    this.scores[0] = enough ? Math.max(sample.leaderHits / (end - first), wanted / count) : quorum.passed / count
    this.scored = 1
    this.winners = +enough
    return true
  }

  private settleByCensus(wanted: number): void {
    const { count, strands, stride } = this.windows
    // A match that is long enough for a label cannot fall between longer steps either.
    this.census.take(Math.max(MIN_STEP, Math.min(wanted, stride >> 2)))
    if (this.census.hits.size === 0) return
    const ranking = [...this.census.hits].sort((a, b) => b[1] - a[1] || a[0] - b[0])
    const most = ranking[0][1]
    for (const [id, hits] of ranking) {
      this.ids[this.scored] = id
      this.scores[this.scored++] = hits / this.windows.count
      if (hits === most) this.winners++
    }
    const leastOfRepeats = this.census.hasComplexHit ? 0 : Math.min(strands.k, count / 2)
    if (most < Math.max(wanted, leastOfRepeats)) this.winners = 0
  }

  /** How many of the read's windows a class must hold: what `confidence` asks, and more than chance would give. */
  private leastHits(): number {
    const { count } = this.windows
    let rows = this.tableRows
    for (const { log } of this.view.memtables) rows += log.length / (ROW_HEADER + this.windows.strands.k / 4)
    const expected = count * rows * this.matchChance
    // A chance match goes on into the next window one time in four.
    const byChance = expected < CHANCE ? 1 : 1 + expected + 6 * Math.sqrt(expected) + Math.log2(expected / CHANCE) / 2
    // The margin keeps 0.07 of 100 windows from being rounded up to 8.
    return Math.ceil(Math.max(Math.min(byChance, count / 2), this.confidence * count - 1e-9))
  }
}

export function chosenClasses(view: View, options: ReadClassOptions): string[] {
  return options.class === undefined ? view.classes.entries.map(({ name }) => name) : [options.class].flat()
}

function rowsOf(view: View, chosen: ReadonlySet<number>): number {
  let rows = 0
  for (const { footer } of view.tables) {
    for (const [place, id] of footer.classIds.entries()) if (chosen.has(id)) rows += footer.classRows[place]
  }
  return rows
}
