// The decision. Evidence gives each read its best classes and their score, and `confidence` may then withhold the label.
import { ByteBuffer } from '../../codec/bytes.js'
import type { ClassEntry, Snapshot } from '../../engine/index.js'
import { badOption, StoreError } from '../../errors.js'
import { settingsOf } from '../index/settings.js'
import { BREAK, checkedSequence, encodeBases } from '../sequence/bases.js'
import { Strands } from '../sequence/strands.js'
import { ClassSet } from './class-set.js'
import { Crowds } from './evidence/crowds.js'
import { KmerEvidence } from './evidence/kmer-evidence.js'
import { Finding, ReadGroup } from './evidence/read-group.js'
import { SequenceEvidence } from './evidence/sequence-evidence.js'
import { Tree } from './taxonomy/tree.js'

export interface ReadClassOptions {
  /** The least score that gives a label, from 0 to 1. Default: 0. */
  confidence?: number
  /** Only this class, or these, are considered. An unknown class throws. */
  class?: string | readonly string[]
}

export interface ReadClasses {
  /** The class with the most evidence: none if the read is unclassified, several on a tie. */
  classes: string[]
  /** The score of each such class, from 0 to 1, even where it is below `confidence`. */
  scores: Record<string, number>
  /** On a tie in a store that has a taxonomy, the lowest common ancestor of the classes. */
  ancestor?: string
}

/** A longer read is weighed in sections, so that its length does not set the memory needed. */
export const SECTION_BASES = 1 << 17
/** The share of a thread's memory in which it may remember which classes hold a seed. */
export const CROWD_SHARE = 1 / 8

/** Labels reads against a snapshot. */
export class ReadClassifier {
  readonly crowds: Crowds
  private readonly choice: string | undefined
  private readonly confidence: number
  private readonly group: ReadGroup
  private readonly kmers: KmerEvidence
  private readonly sequence: SequenceEvidence | undefined
  private readonly hasRowTables: boolean
  private readonly ofSections: Finding
  private readonly codes = new ByteBuffer()
  private ownTree: Tree | undefined = undefined

  constructor(
    readonly snapshot: Snapshot,
    options: ReadClassOptions,
  ) {
    const { k, canonical, packed } = settingsOf(snapshot.schema)
    const { confidence = 0 } = options
    if (typeof confidence !== 'number' || !(confidence >= 0 && confidence <= 1)) {
      throw badOption(`confidence must be a number from 0 to 1, not ${String(confidence)}`)
    }
    if (snapshot.schema.shard) {
      throw new StoreError('LEARNED_OUT_OF_RANGE', 'this store is one shard, and reads need them all: merge them')
    }
    const chosen = chosenSet(snapshot, options)
    this.crowds = new Crowds(CROWD_SHARE * snapshot.memory)
    this.choice = JSON.stringify(options.class)
    this.confidence = confidence
    this.group = new ReadGroup(new Strands(k, canonical), chosen.limit)
    this.kmers = new KmerEvidence(snapshot, this.group, chosen)
    this.sequence = packed ? new SequenceEvidence(snapshot, this.group, chosen, this.crowds) : undefined
    this.hasRowTables = snapshot.tables.length > 0
    this.ofSections = new Finding(chosen.limit)
  }

  get tree(): Tree {
    return (this.ownTree ??= new Tree(this.snapshot))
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
    const [finding] = this.weigh(codes.view, 0, [codes.length])
    const ids = finding.classes.ids()
    const names = ids.map((id) => snapshot.classes.withId(id)!.name)
    const scores = Object.fromEntries(names.map((name) => [name, finding.score]))
    if (!this.givesLabel(finding)) return { classes: [], scores }
    if (ids.length === 1 || !this.tree.isStored) return { classes: names, scores }
    return { classes: names, scores, ancestor: this.tree.ancestorOf(finding.classes).name }
  }

  /**
   * Takes the codes of reads, or pairs, that lie end to end and each end with a break. One of over `SECTION_BASES`
   * must come alone. The findings last until the next call.
   */
  weigh(codes: DataView, start: number, lengths: number[]): readonly Finding[] {
    return lengths[0] > SECTION_BASES
      ? [this.weighSections(codes, start, lengths[0])]
      : this.weighGroup(codes, start, lengths)
  }

  givesLabel({ classes, score }: Finding): boolean {
    return classes.usedCount > 0 && score >= this.confidence
  }

  private weighGroup(codes: DataView, start: number, lengths: number[]): Finding[] {
    const { group, kmers, sequence } = this
    const reads: number[] = []
    let end = start
    for (const length of lengths) end += length
    group.load(codes, start, end)
    for (const length of lengths) {
      reads.push(group.count)
      group.addRead(length)
    }
    if (sequence === undefined) kmers.weigh(reads)
    else if (!this.hasRowTables && this.snapshot.unflushedBytes === 0) sequence.weigh(reads)
    else {
      // K-mers are the only evidence that every class can give, and that a delete can take away.
      const written = kmers.areWritten(reads)
      kmers.weigh(reads.filter((read) => written[read]))
      sequence.weigh(reads.filter((read) => !written[read]))
    }
    return group.findings
  }

  /** Each section's points go to its best classes. */
  private weighSections(codes: DataView, start: number, length: number): Finding {
    const size = Math.ceil(length / Math.ceil(length / SECTION_BASES))
    const points = new Map<number, number>()
    let bases = 0
    let most = 0
    for (let at = 0; at < length; at += size) {
      const [{ classes, score }] = this.weighGroup(codes, start + at, [Math.min(size, length - at)])
      const sectionBases = this.group.basesOf(0)
      bases += sectionBases
      for (const id of classes.ids()) {
        const total = (points.get(id) ?? 0) + Math.round(score * sectionBases)
        points.set(id, total)
        most = Math.max(most, total)
      }
    }
    const { ofSections } = this
    ofSections.classes.clear()
    for (const [id, total] of points) if (total === most) ofSections.classes.add(id)
    ofSections.score = most / Math.max(1, bases)
    return ofSections
  }
}

export function chosenClasses({ classes }: Snapshot, options: ReadClassOptions): ClassEntry[] {
  return options.class === undefined
    ? classes.entries
    : Array.from(new Set([options.class].flat()), (name) => classes.get(name))
}

export function chosenSet(snapshot: Snapshot, options: ReadClassOptions): ClassSet {
  const chosen = new ClassSet(snapshot.classes.idLimit)
  for (const { id } of chosenClasses(snapshot, options)) chosen.add(id)
  return chosen
}
