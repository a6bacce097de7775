import { checkClassName } from '../../class-names.js'
import { lastAtMost } from '../../codec/search.js'
import { APPEND, type ClassEntry, type Ingest } from '../../engine/index.js'
import { badInput, StoreError } from '../../errors.js'
import type { CatalogWriter } from '../index/catalog-writer.js'
import { MAX_LOAD_BASES } from '../index/records.js'
import type { ClassRanges } from '../index/row-builder.js'
import type { BasesWriter } from '../packed/bases-writer.js'
import { basesIn, type SequenceBlock } from '../sequence/block.js'
import { RepeatedNames } from './repeated-names.js'
import type { ClassOptions } from './sources.js'

/** Keeps account of a load as its blocks go by: the classes, the sequences, and the positions that each takes. */
export class Ledger {
  /** The bases so far, which is also the position of the next one. */
  bases = 0
  sequences = 0
  /** The classes that the load adds to or makes, by name, and those that it replaces. */
  readonly classes = new Map<string, ClassEntry>()
  readonly replaced: ClassEntry[] = []
  /** For each class that has sequences of one name, the first such name. */
  readonly repeatedNames = new Map<string, string>()
  private readonly seen = new RepeatedNames()
  private readonly classStarts: number[] = []
  private readonly classTags: number[] = []
  private current: ClassEntry | undefined
  private sequenceStart = 0

  /** Set for a load in the sequence layout, before its first block. */
  packer: BasesWriter | undefined

  /** A store that keeps counts has no catalog. */
  constructor(
    private readonly ingest: Ingest,
    private readonly options: ClassOptions,
    private readonly catalog: CatalogWriter | undefined,
  ) {}

  /** Takes a class for the load, or throws if it exists and the options do not say what to do about that. */
  claim(name: string): ClassEntry {
    const { append = false, replace } = this.options
    const existing = this.ingest.findClass(name)
    if (existing && !append && !replace) {
      const advice = 'give another name with --class, or use --append to add to it or --replace to replace it'
      throw new StoreError('LEARNED_CLASS_EXISTS', `class ${name} already exists: ${advice}`)
    }
    if (existing && append && !existing.ingested) {
      throw new StoreError('LEARNED_CLASS_EXISTS', `class ${name} was made by append(), so index cannot add to it`)
    }
    if (existing && replace) this.replaced.push(existing)
    const entry = this.ingest.claimClass(checkClassName(name), append)
    this.classes.set(name, entry)
    return entry
  }

  /** `className` has been claimed. Without one, each sequence is a class. */
  addBlock(block: SequenceBlock, className: string | undefined): void {
    const { names, count } = block
    if (className !== undefined) this.enter(this.classes.get(className)!)
    for (let record = 0; record < count; record++) {
      if (record > 0 || block.firstOffset === 0) {
        if (className === undefined) this.enter(this.claim(names.copy(record).toString()))
        this.sequenceStart = this.bases
      }
      const bases = basesIn(block, record)
      this.packer?.add(block.codes.subarray(block.starts[record], block.starts[record] + bases), this.current!.id)
      this.bases += bases
      if (record < count - 1 || !block.unfinished) this.endSequence(block, record)
    }
    if (this.bases > MAX_LOAD_BASES) throw badInput('one load may have at most 2^43 bases')
  }

  get classRanges(): ClassRanges {
    return { classStarts: Float64Array.from(this.classStarts), classTags: Int32Array.from(this.classTags) }
  }

  /** Those that the positions from `from` up to `to` lie in. */
  classRangesWithin(from: number, to: number): ClassRanges {
    const { classStarts, classTags } = this
    const [first, end] = [lastAtMost(classStarts, 2 * from), lastAtMost(classStarts, 2 * to) + 1]
    return {
      classStarts: Float64Array.from(classStarts.slice(first, end)),
      classTags: Int32Array.from(classTags.slice(first, end)),
    }
  }

  private enter(entry: ClassEntry): void {
    if (entry === this.current) return
    this.current = entry
    this.classStarts.push(2 * this.bases)
    this.classTags.push(APPEND + entry.id)
  }

  private endSequence({ names }: SequenceBlock, record: number): void {
    const { id, name } = this.current!
    this.sequences++
    this.packer?.endSequence()
    if (!this.catalog) return
    this.catalog.add(names, record, this.bases - this.sequenceStart, id)
    if (this.seen.see(names, record, id) && !this.repeatedNames.has(name)) {
      this.repeatedNames.set(name, names.copy(record).toString())
    }
  }
}
