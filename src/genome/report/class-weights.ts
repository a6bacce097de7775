import { APPEND, type Rows } from '../../engine/index.js'
import type { KmerCodec } from '../index/kmer-codec.js'
import type { Criteria } from './criteria.js'

/** Each required class has a bit below this one. */
export const MAX_REQUIRED_CLASSES = 30
const EXCLUDED = 1 << MAX_REQUIRED_CLASSES

/** One k-mer's occurrences so far, and the marks of their classes. */
export class Tally {
  count = 0
  marks = 0
  /** How many of them would be covered if each were the k-mer's only one. */
  alone = 0
}

/** Says what an occurrence in each class does to its k-mer's place in a report, so that they can come in any order. */
export class ClassWeights {
  /** The marks of a k-mer that the report covers. */
  readonly wanted: number
  private readonly marks: Int32Array

  constructor(
    { required, excluded }: Criteria,
    private readonly codec: KmerCodec,
  ) {
    this.wanted = (1 << required.length) - 1
    this.marks = new Int32Array([...required, ...excluded].reduce((most, tag) => Math.max(most, tag), APPEND) + 1)
    for (const [place, tag] of required.entries()) this.marks[tag] = 1 << place
    for (const tag of excluded) this.marks[tag] |= EXCLUDED
  }

  markOf(tag: number): number {
    return tag < this.marks.length ? this.marks[tag] : 0
  }

  /** Whether the report covers a k-mer that is in this class and no other. */
  coversAlone(tag: number): boolean {
    return this.markOf(tag) === this.wanted
  }

  /** Whether occurrences in this class neither count nor exclude. */
  ignores(tag: number): boolean {
    return this.wanted !== 0 && this.markOf(tag) === 0
  }

  /** Makes `tally` that of some of a k-mer's parts. */
  weigh(
    { tags, values }: Pick<Rows, 'tags' | 'values'>,
    from: number,
    to: number,
    omitted: Map<number, number> | undefined,
    tally: Tally,
  ): void {
    tally.count = tally.marks = tally.alone = 0
    for (let part = from; part < to; part++)
      this.add(tags[part], this.codec.countOf(values.data, values.starts[part], values.starts[part + 1]), tally)
    if (omitted !== undefined) for (const [tag, weight] of omitted) this.add(tag, weight, tally)
  }

  /** A k-mer's count in the report: 0 if it is not covered. */
  countOf(count: number, marks: number): number {
    return marks === this.wanted ? count : 0
  }

  private add(tag: number, weight: number, tally: Tally): void {
    if (this.ignores(tag)) return
    tally.count += weight
    tally.marks |= this.markOf(tag)
    if (this.coversAlone(tag)) tally.alone += weight
  }
}
