import type { Attachment, Snapshot } from '../../engine/index.js'
import { badInput, oneOf, StoreError, wholeNumber } from '../../errors.js'
import { Catalog, type Sequence } from '../index/catalog.js'
import { settingsOf } from '../index/settings.js'
import { StoredBases } from '../packed/stored-bases.js'

export interface RegionOptions {
  /** Needed where several classes have a sequence of that name. */
  class?: string
  /** From 0, as in BED. Default: the whole sequence. An `end` beyond the sequence is taken as its end. */
  start?: number
  end?: number
  /** `-` gives the reverse complement. */
  strand?: '+' | '-'
}

/** A range of coordinates whose bases are stored. */
export interface Region {
  start: number
  end: number
  reversed: boolean
}

const STRANDS = ['+', '-']
const EXAMPLE_NAMES = 3

const sequencesByName = new WeakMap<readonly Attachment[], Map<string, Sequence[]>>()

export function requireSequence(snapshot: Snapshot): void {
  if (!settingsOf(snapshot.schema).counts) return
  const problem = 'this store keeps counts, so it has no sequence'
  throw new StoreError('LEVEL_NOT_SUPPORTED', `${problem}: index the files into a new store, without --counts`)
}

/** Finds parts of the stored sequences by name. */
export class Regions {
  readonly bases: StoredBases
  private readonly byName: Map<string, Sequence[]>

  constructor(private readonly snapshot: Snapshot) {
    requireSequence(snapshot)
    this.bases = new StoredBases(snapshot)
    const { attachments } = snapshot
    if (!sequencesByName.has(attachments))
      sequencesByName.set(attachments, groupByName(new Catalog(snapshot).sequences()))
    this.byName = sequencesByName.get(attachments)!
  }

  named(name: string, className?: string): Sequence[] {
    return (this.byName.get(name) ?? []).filter((sequence) => (className ?? sequence.class) === sequence.class)
  }

  find(name: string, { class: className, start = 0, end, strand = '+' }: RegionOptions = {}): Region {
    oneOf('strand', strand, STRANDS)
    const sequence = this.only(name, className)
    this.bases.require(sequence)
    wholeNumber('start', start, 0)
    if (end !== undefined && wholeNumber('end', end, 0) < start) throw badInput('the region ends before it starts')
    if (start >= sequence.length && start !== (end ?? sequence.length))
      throw badInput(`the region starts after the end of ${name}, which has ${sequence.length} bases`)
    const [from, to] = [start, end ?? Infinity].map((offset) => sequence.start + Math.min(offset, sequence.length))
    return { start: from, end: to, reversed: strand === '-' }
  }

  /** Throws if a repair has dropped any of it. */
  letters({ start, end, reversed }: Region): Buffer {
    if (!this.bases.isLost(start, end)) return this.bases.letters(start, end, reversed)
    throw new StoreError(
      'LEVEL_CORRUPTION',
      'part of the region was lost in a repair: index its class again with --replace',
    )
  }

  private only(name: string, className: string | undefined): Sequence {
    if (className !== undefined) this.snapshot.classes.get(className)
    const found = this.named(name, className)
    if (found.length === 1) return found[0]
    if (found.length === 0) {
      const problem = `no sequence ${className === undefined ? '' : `of ${className} `}is named ${name}`
      const examples = new Catalog(this.snapshot).sequences(className).slice(0, EXAMPLE_NAMES)
      throw badInput(
        examples.length > 0
          ? `${problem}; the first names are ${examples.map((each) => each.name).join(', ')}`
          : problem,
      )
    }
    const [first, second] = new Set(found.map((sequence) => sequence.class))
    if (second === undefined) throw badInput(`${found.length} sequences of ${first} are named ${name}`)
    throw badInput(`both ${first} and ${second} have a sequence named ${name}: choose a class`)
  }
}

function groupByName(sequences: Sequence[]): Map<string, Sequence[]> {
  const groups = new Map<string, Sequence[]>()
  for (const sequence of sequences) {
    if (!groups.has(sequence.name)) groups.set(sequence.name, [])
    groups.get(sequence.name)!.push(sequence)
  }
  return groups
}
