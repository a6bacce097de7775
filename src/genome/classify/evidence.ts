import { ByteBuffer } from '../../codec/bytes.js'
import { hashBytes } from '../../codec/hash.js'
import type { Strands } from '../../codec/strands.js'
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
  private readonly keyBuffer: ByteBuffer
  private readonly runs: RunGates[]
  /** How many keys a window has. */
  private readonly keysEach: number
  private readonly key: DataView
  private readonly keyBytes: number
  private readonly lookup = new Lookup()
  private readonly hashes = new Int32Array(2 * BATCH)
  /** The gate of each run for each key of the batch. */
  private readonly gates: Gate[]
  private readonly banks = new Array<Uint8Array>(BATCH)
  private readonly firstBits = new Int32Array(BATCH)
  private readonly bytes = new Int32Array(BATCH)
  private readonly survivors = new Int32Array(BATCH)
  private readonly hash = new Int32Array(2)

  constructor(moment: Moment, chosen: ReadonlySet<number>, strands: Strands) {
    this.moment = moment
    this.chosen = chosen
    this.strands = strands
    this.runs = moment.view.runs.map((run) => new RunGates(run, chosen))
    this.gates = new Array<Gate>(this.runs.length * BATCH)
    this.keysEach = strands.canonical ? 1 : 2
    this.keyBytes = strands.keyBytes
    this.keyBuffer = new ByteBuffer(this.keyBytes)
    this.key = this.keyBuffer.view
  }

  /** Fills `result` for the first `count` windows of the list. Returns whether any passed. */
  screen(list: Int32Array, count: number, result: Screening): boolean {
    const { owners } = result
    let passed = 0
    for (let i = 0; i < count; i++) owners[i] = NOBODY
    for (let first = 0; first < count; first += BATCH) {
      const size = Math.min(BATCH, count - first)
      for (let strand = 0; strand < this.keysEach; strand++) {
        this.hashAndRoute(list, first, size, strand, owners)
        for (let run = 0; run < this.runs.length; run++) this.probe(run, first, size, result)
      }
    }
    for (let i = 0; i < count; i++) passed |= owners[i]
    return passed !== NOBODY
  }

  /** False only if the class does not hold the window. */
  mayHold(window: number, classId: number): boolean {
    const { key, keyBytes, hash } = this
    for (let strand = 0; strand < this.keysEach; strand++) {
      const firstWord = this.loadKey(window, strand)
      hashBytes(key, 0, keyBytes, hash, 0)
      if (this.isUnflushed(hash[0])) return true
      for (const run of this.runs) {
        if (run.gateFor(firstWord, key, keyBytes).mayHold(hash[0], hash[1], classId)) return true
      }
    }
    return false
  }

  /** The chosen classes that hold the window, from the rows. */
  holders(window: number): Holders {
    const { lookup, moment } = this
    const ids: number[] = []
    for (let strand = 0; strand < this.keysEach; strand++) {
      this.loadKey(window, strand)
      lookup.find(moment, moment.view.classes.all, this.key, 0, this.keyBytes, 0)
      const { tags, values } = lookup.parts
      for (let part = 0; part < values.count; part++) {
        const id = classOf(tags[part])
        if (this.chosen.has(id)) ids.push(id)
      }
    }
    return ids.every((id, i) => i === 0 || id > ids[i - 1]) ? ids : [...new Set(ids)].sort((a, b) => a - b)
  }

  private loadKey(window: number, strand: number): number {
    const { strands, keyBuffer } = this
    keyBuffer.length = 0
    strands.writeKey(strand === 0 ? strands.originOf(window) : strands.opposite(window), keyBuffer)
    return this.key.getInt32(0)
  }

  private hashAndRoute(list: Int32Array, first: number, size: number, strand: number, owners: Int32Array): void {
    const { key, keyBytes, hashes, gates, runs } = this
    const hasMemtables = this.moment.view.memtables.some(({ log }) => log.length > 0)
    for (let i = 0; i < size; i++) {
      const firstWord = this.loadKey(list[first + i], strand)
      hashBytes(key, 0, keyBytes, hashes, 2 * i)
      for (let run = 0; run < runs.length; run++) gates[run * BATCH + i] = runs[run].gateFor(firstWord, key, keyBytes)
      if (hasMemtables && this.isUnflushed(hashes[2 * i])) owners[first + i] = UNSURE
    }
  }

  private probe(run: number, first: number, size: number, result: Screening): void {
    const { hashes, gates, banks, firstBits, bytes, survivors } = this
    const { owners } = result
    const offset = run * BATCH
    for (let i = 0; i < size; i++) {
      banks[i] = gates[offset + i].bits
      firstBits[i] = gates[offset + i].firstBit(hashes[2 * i], hashes[2 * i + 1])
    }
    // Each load misses the cache. The less else this loop does, the more of them the processor has in flight.
    for (let i = 0; i < size; i++) bytes[i] = banks[i][firstBits[i] >> 3]
    let count = 0
    for (let i = 0; i < size; i++) {
      survivors[count] = i
      count += (bytes[i] >> (firstBits[i] & 7)) & 1
    }
    for (let n = 0; n < count; n++) {
      const i = survivors[n]
      const gate = gates[offset + i]
      if (!gate.admits(hashes[2 * i], hashes[2 * i + 1])) continue
      const owner = gate.ownerOf(hashes[2 * i], hashes[2 * i + 1])
      if (owner === NOBODY) continue
      const earlier = owners[first + i]
      owners[first + i] = earlier === NOBODY || earlier === owner ? owner : UNSURE
      result.witnesses[first + i] = gate.witnesses
      result.hashes[first + i] = hashes[2 * i]
    }
  }

  private isUnflushed(hash: number): boolean {
    for (const memtable of this.moment.view.memtables) {
      if (memtable.newest(hash, this.key, 0, this.keyBytes) >= 0) return true
    }
    return false
  }
}
