import { ByteBuffer } from '../../codec/bytes.js'
import { hashBytes } from '../../codec/hash.js'
import type { Strands } from '../../codec/strands.js'
import type { Memtable } from '../../engine/memtable.js'
import { Lookup } from '../../engine/read/lookup.js'
import { classOf } from '../../engine/rows.js'
import type { Moment } from '../../engine/view.js'
import { type Gate, NOBODY, RunGates, UNSURE } from './gate.js'

/** Class ids in rising order. */
export type Holders = readonly number[]
export const NO_HOLDERS: Holders = []

/** This many windows go through each step together, so that their cache misses overlap. */
const BATCH = 128

/** What the filters say of a list of windows. */
export class Screening {
  /** `NOBODY`, `UNSURE`, or the only class that may hold the window. */
  readonly owners: Int32Array
  /** How many filter lanes name that class. */
  readonly witnesses: Uint8Array
  /** Equal for equal k-mers. */
  readonly hashes: Int32Array

  constructor(capacity: number) {
    this.owners = new Int32Array(capacity)
    this.witnesses = new Uint8Array(capacity)
    this.hashes = new Int32Array(capacity)
  }
}

/** Asks a view about the windows of a read, on both strands: its filters quickly, or its rows exactly. */
export class Evidence {
  private readonly moment: Moment
  private readonly chosen: ReadonlySet<number>
  private readonly strands: Strands
  private readonly runs: RunGates[]
  /** How many keys a window has. */
  private readonly keysEach: number
  private readonly keys: ByteBuffer
  private readonly keyBytes: number
  private readonly lookup = new Lookup()
  private readonly hashes = new Int32Array(2 * BATCH)
  private readonly gates = new Array<Gate>(BATCH)
  private readonly firstBits = new Int32Array(BATCH)
  private readonly bytes = new Int32Array(BATCH)
  private readonly survivors = new Int32Array(BATCH)

  constructor(moment: Moment, chosen: ReadonlySet<number>, strands: Strands) {
    this.moment = moment
    this.chosen = chosen
    this.strands = strands
    this.runs = moment.view.runs.map((run) => new RunGates(run, chosen))
    this.keysEach = strands.canonical ? 1 : 2
    this.keyBytes = strands.keyBytes
    this.keys = new ByteBuffer(BATCH * this.keyBytes)
  }

  /** Fills `result` for the first `count` windows of the list. Returns whether any passed. */
  screen(list: Int32Array, count: number, result: Screening): boolean {
    const { owners } = result
    let passed = 0
    for (let i = 0; i < count; i++) owners[i] = NOBODY
    for (let first = 0; first < count; first += BATCH) {
      const size = Math.min(BATCH, count - first)
      for (let strand = 0; strand < this.keysEach; strand++) {
        this.writeKeys(list, first, size, strand)
        this.hashKeys(size)
        for (const memtable of this.moment.view.memtables) {
          for (let i = 0; i < size && memtable.log.length > 0; i++)
            if (this.isIn(memtable, i)) owners[first + i] = UNSURE
        }
        for (const run of this.runs) {
          this.route(run, size)
          this.identify(this.fetch(size), first, result)
        }
      }
    }
    for (let i = 0; i < count; i++) passed |= owners[i]
    return passed !== NOBODY
  }

  /** False only if the class does not hold the window. */
  mayHold(window: number, classId: number): boolean {
    const { keys, keyBytes, hashes } = this
    for (let strand = 0; strand < this.keysEach; strand++) {
      keys.length = 0
      this.writeKey(window, strand)
      this.hashKeys(1)
      for (const memtable of this.moment.view.memtables) if (this.isIn(memtable, 0)) return true
      for (const run of this.runs)
        if (run.gateFor(keys.view, 0, keyBytes).mayHold(hashes[0], hashes[1], classId)) return true
    }
    return false
  }

  /** The chosen classes that hold the window, from the rows. */
  holders(window: number): Holders {
    const { lookup, moment } = this
    const ids: number[] = []
    for (let strand = 0; strand < this.keysEach; strand++) {
      this.keys.length = 0
      this.writeKey(window, strand)
      lookup.find(moment, moment.view.classes.all, this.keys.view, 0, this.keyBytes, 0)
      const { tags, values } = lookup.parts
      for (let part = 0; part < values.count; part++) {
        const id = classOf(tags[part])
        if (this.chosen.has(id)) ids.push(id)
      }
    }
    return ids.every((id, i) => i === 0 || id > ids[i - 1]) ? ids : [...new Set(ids)].sort((a, b) => a - b)
  }

  private writeKey(window: number, strand: number): void {
    const { strands } = this
    strands.writeKey(strand === 0 ? strands.originOf(window) : strands.opposite(window), this.keys)
  }

  private writeKeys(list: Int32Array, first: number, size: number, strand: number): void {
    this.keys.length = 0
    for (let i = 0; i < size; i++) this.writeKey(list[first + i], strand)
  }

  private hashKeys(size: number): void {
    const { keyBytes, hashes } = this
    const { view } = this.keys
    for (let i = 0; i < size; i++) hashBytes(view, i * keyBytes, (i + 1) * keyBytes, hashes, 2 * i)
  }

  private isIn(memtable: Memtable, i: number): boolean {
    return memtable.newest(this.hashes[2 * i], this.keys.view, i * this.keyBytes, (i + 1) * this.keyBytes) >= 0
  }

  private route(run: RunGates, size: number): void {
    const { keyBytes, hashes, gates, firstBits } = this
    const { view } = this.keys
    for (let i = 0; i < size; i++) {
      const gate = (gates[i] = run.gateFor(view, i * keyBytes, (i + 1) * keyBytes))
      firstBits[i] = gate.firstBit(hashes[2 * i], hashes[2 * i + 1])
    }
  }

  /** Tests one bit of each key, which brings the rest into the cache. Returns how many `survivors` there are. */
  private fetch(size: number): number {
    const { gates, firstBits, bytes, survivors } = this
    // Each load misses the cache. The less else this loop does, the more of them the processor has in flight.
    for (let i = 0; i < size; i++) bytes[i] = gates[i].bits[firstBits[i] >> 3]
    let count = 0
    for (let i = 0; i < size; i++) {
      survivors[count] = i
      count += (bytes[i] >> (firstBits[i] & 7)) & 1
    }
    return count
  }

  private identify(count: number, first: number, result: Screening): void {
    const { hashes, gates, survivors } = this
    const { owners } = result
    for (let n = 0; n < count; n++) {
      const i = survivors[n]
      const owner = gates[i].ownerOf(hashes[2 * i], hashes[2 * i + 1])
      if (owner === NOBODY) continue
      const earlier = owners[first + i]
      owners[first + i] = earlier === NOBODY || earlier === owner ? owner : UNSURE
      result.witnesses[first + i] = gates[i].witnesses
      result.hashes[first + i] = hashes[2 * i]
    }
  }
}
