import { type ByteBuffer, wordAt } from '../../codec/bytes.js'
import { Column } from '../../codec/column.js'
import { ANY_CLASS, classOf, eitherClass, NO_CLASS, type Snapshot } from '../../engine/index.js'
import type { Strands } from '../sequence/strands.js'

/** Class ids in rising order. */
export type Holders = readonly number[]
export const NO_HOLDERS: Holders = []

/** This many windows go through each step together, so that their cache misses overlap. */
const BATCH = 128

/** What the filters say of a list of windows. */
export class Screening {
  /** `NO_CLASS`, `ANY_CLASS`, or the only class that may hold the window. */
  readonly owners: Int32Array
  /** Equal for equal k-mers. */
  readonly hashes: Int32Array

  constructor(capacity: number) {
    this.owners = new Int32Array(capacity)
    this.hashes = new Int32Array(capacity)
  }
}

/** Asks a snapshot about the windows of a read, on both strands: its filters quickly, or its rows exactly. */
export class Evidence {
  /** By class id: 1 for those that count. */
  private readonly chosen: Uint8Array
  /** How many keys a window has. */
  private readonly keysEach: number
  private readonly keys = new Column()
  private readonly answers = new Int32Array(BATCH)

  constructor(
    private readonly snapshot: Snapshot,
    chosen: ReadonlySet<number>,
    private readonly strands: Strands,
  ) {
    this.chosen = new Uint8Array([...chosen].reduce((highest, id) => Math.max(highest, id), 0) + 1)
    for (const id of chosen) this.chosen[id] = 1
    this.keysEach = strands.canonical ? 1 : 2
  }

  /** Fills `result` for the first `count` windows of the list. Returns whether any passed. */
  screen(list: Int32Array, count: number, { owners, hashes }: Screening): boolean {
    const { keys, answers } = this
    let passed = false
    for (let i = 0; i < count; i++) owners[i] = NO_CLASS
    for (let first = 0; first < count; first += BATCH) {
      const size = Math.min(BATCH, count - first)
      for (let strand = 0; strand < this.keysEach; strand++) {
        keys.clear()
        for (let i = 0; i < size; i++) this.addKey(list[first + i], strand)
        if (this.snapshot.reader === this.snapshot) this.snapshot.probeClasses(keys, this.chosen, answers)
        else answers.fill(ANY_CLASS)
        for (let i = 0; i < size; i++) {
          if (answers[i] === NO_CLASS) continue
          owners[first + i] = eitherClass(owners[first + i], answers[i])
          hashes[first + i] = wordAt(keys.data.view, keys.starts[i], keys.starts[i + 1])
          passed = true
        }
      }
    }
    return passed
  }

  /** False only if the class does not hold the window. */
  mayHold(window: number, classId: number): boolean {
    if (this.snapshot.reader !== this.snapshot) return this.holders(window).includes(classId)
    for (let strand = 0; strand < this.keysEach; strand++) {
      if (this.snapshot.mayHold(this.keyOf(window, strand), classId)) return true
    }
    return false
  }

  /** The chosen classes that hold the window, from the rows. */
  holders(window: number): Holders {
    const ids: number[] = []
    for (let strand = 0; strand < this.keysEach; strand++) {
      const parts = this.snapshot.reader.find(this.keyOf(window, strand), this.snapshot.classes.all, 0)
      for (let part = 0; parts && part < parts.values.count; part++) {
        const id = classOf(parts.tags[part])
        if (this.chosen[id] === 1) ids.push(id)
      }
    }
    return ids.every((id, i) => i === 0 || id > ids[i - 1]) ? ids : [...new Set(ids)].sort((a, b) => a - b)
  }

  private keyOf(window: number, strand: number): ByteBuffer {
    this.keys.clear()
    this.addKey(window, strand)
    return this.keys.data
  }

  private addKey(window: number, strand: number): void {
    const { strands, keys } = this
    strands.writeKey(strand === 0 ? strands.originOf(window) : strands.opposite(window), keys.data)
    keys.endItem()
  }
}
