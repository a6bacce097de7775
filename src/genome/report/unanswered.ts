import { BREAK } from '../sequence/bases.js'
import { basesIn, recordLabel, type SequenceBlock } from '../sequence/block.js'

/** A read file can have millions of such records. */
const MAX_NAMED = 5

/** Keeps account of the records of a query that have no window, whose silence would read as "no hits". */
export class UnansweredRecords {
  /** Whether any record has had a window. */
  anyAnswered = false
  private readonly named: string[] = []
  private count = 0
  private lastHasWindow = false

  constructor(private readonly k: number) {}

  /** `codes` are the block's, after any overlap with the block before. */
  add(file: string, block: SequenceBlock, codes: Uint8Array): void {
    const overlap = codes.length - block.codes.length
    for (let record = 0; record < block.count; record++) {
      const earlierBases = record === 0 ? block.firstOffset : 0
      if (earlierBases === 0) this.lastHasWindow = false
      const start = record === 0 ? 0 : overlap + block.starts[record]
      this.lastHasWindow ||= hasWindow(codes, start, overlap + block.starts[record + 1], this.k)
      if (this.lastHasWindow) this.anyAnswered = true
      else if (record < block.count - 1 || !block.unfinished) this.note(file, block, record, earlierBases)
    }
  }

  /** Undefined if every record had a window. */
  get message(): string | undefined {
    const { count, named } = this
    if (count === 0) return undefined
    const subject = count === 1 ? '1 record was' : `${count.toLocaleString('en')} records were`
    const rest = count > named.length ? [`and ${(count - named.length).toLocaleString('en')} more`] : []
    const advice = `A query needs ${this.k} bases in a row that are A, C, G or T: for any other pattern, use search`
    return `${subject} not looked up, and may yet be in the store: ${[...named, ...rest].join('; ')}. ${advice}`
  }

  private note(file: string, block: SequenceBlock, record: number, earlierBases: number): void {
    const bases = earlierBases + basesIn(block, record)
    this.count++
    if (this.named.length === MAX_NAMED) return
    const lack = bases < this.k ? `${bases} bases` : 'an N, another IUPAC code or a gap in every window'
    this.named.push(`${recordLabel(file, block, record)} has ${lack}`)
  }
}

function hasWindow(codes: Uint8Array, start: number, end: number, k: number): boolean {
  for (let at = start, run = 0; at < end; at++) {
    run = codes[at] === BREAK ? 0 : run + 1
    if (run === k) return true
  }
  return false
}
