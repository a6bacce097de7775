import type { ByteBuffer } from '../../codec/bytes.js'
import { hashBytes } from '../../codec/hash.js'
import type { Memtable } from '../memtable/memtable.js'
import type { Selection } from '../rows/classes.js'
import { checkInShard } from '../rows/key-range.js'
import { CONCATENATION } from '../rows/merge-operator.js'
import { ROW_HEADER, rowEndAt, tagAt } from '../rows/row-log.js'
import { resets } from '../rows/rows.js'
import { Leaf } from '../table/leaf.js'
import { fetchLeaf } from '../table/leaf-fetcher.js'
import { LEAF_BYTES } from '../table/leaf-format.js'
import type { BulkyLeaf } from '../table/leaf-index.js'
import type { LeafSource } from '../table/leaf-source.js'
import type { Run } from '../table/run.js'
import type { Table } from '../table/table.js'
import { LATEST, type Version } from '../version/version.js'
import { historyOf, type Omitted, tailOf } from './omitted.js'
import { Parts } from './parts.js'

/** As `keepBytes`: all of the value. */
export const WHOLE = 2 ** 31 - 1

/** Walking this many of a key's entries in a memtable takes about as long as finding what they weighed last time. */
const MAX_WALKED_ENTRIES = 16

/** After this many hits in a row, a run's filter is a cache miss that saves nothing. The next miss brings it back. */
const TRUSTED_STREAK = 32

export function asksFilter(run: Run, { classId }: Selection): boolean {
  return run.hitStreak < TRUSTED_STREAK || classId >= 0
}

const hash = new Int32Array(2)

/** What a lookup looks for, and where. */
export interface LookupScope {
  version: Version
  horizon: number
  selection: Selection
  /** A huge value is abridged, but its first so many bytes are sure to be there. */
  keepBytes: number
}

/** Finds the parts of one key after another. It allocates nothing, so a result lasts until the next search. */
export class Lookup {
  /** How many times the filters have let a key through to a table's rows. */
  rowSearches = 0
  /** Only keeps the compiler from dropping the loads that fetch memory ahead. */
  touched = 0
  readonly leaf = new Leaf()
  readonly parts = new Parts()
  /** The key that is being looked for. */
  private key: DataView = new DataView(new ArrayBuffer(0))
  private start = 0
  private end = 0

  find(scope: LookupScope, key: DataView, start: number, end: number): Parts | undefined {
    const { version, selection } = scope
    const { runs } = version
    let isHashed = version.memtables.length > 0 || runs.length > 1
    if (isHashed) hashBytes(key, start, end, hash, 0)
    if (this.begin(scope, key, start, end, hash[0])) return this.parts.finish()
    if (runs.length > 1) this.touchFilters(runs, selection)
    for (let age = runs.length - 1; age >= 0; age--) {
      const run = runs[age]
      const table = run.tables[run.tableFor(key, start, end)]
      const filter = asksFilter(run, selection) ? table.filter : undefined
      if (filter !== undefined) {
        if (!isHashed) hashBytes(key, start, end, hash, 0)
        isHashed = true
        if (filter.passes(hash[0], hash[1], selection.classId) === 0) {
          run.hitStreak = 0
          continue
        }
      }
      if (this.searchRun(scope, version.cache.leaves, run, table, this.leafIn(version, table))) break
    }
    return this.parts.finish()
  }

  /**
   * Begins a search, in the memtables. `keyHash` is the first word of the key's hash, if there are any. Returns whether
   * it met a put or a delete, which ends the search. So do `searchMemtable` and `searchRun`.
   */
  begin(scope: LookupScope, key: DataView, start: number, end: number, keyHash: number): boolean {
    const { memtables, schema } = scope.version
    if (schema.shard !== undefined) checkInShard(schema.shard, key, start, end)
    if (this.key !== key) this.key = key
    this.start = start
    this.end = end
    this.parts.clear()
    for (let i = memtables.length - 1, { horizon } = scope; i >= 0; i--, horizon = LATEST) {
      if (this.searchMemtable(scope, memtables[i], horizon, keyHash)) return true
    }
    return false
  }

  /** Goes on with a search, in an older run, where the key's rows would begin in leaf `first` of this table. */
  searchRun(scope: LookupScope, source: LeafSource, run: Run, table: Table, first: number): boolean {
    const { leaf, parts, key, start, end } = this
    const newerBytes = parts.values.data.length
    let streak = 0
    let reset = false
    if (run.cleared?.has(key, start, end)) return false
    this.rowSearches++
    for (let number = first; ; number++) {
      const bulky = table.index.bulky?.get(number)
      if (bulky !== undefined) {
        if (table.index.compareBulky(bulky, key, start, end) !== 0) break
        if (this.omitsBulky(scope, bulky)) {
          reset ||= resets(bulky.tag)
          if (table.index.mayContinue(number, end - start)) continue
          break
        }
      }
      source.load(table, number, leaf)
      let row = leaf.find(key, start, end)
      if (row < 0) break
      streak = run.hitStreak < TRUSTED_STREAK ? run.hitStreak + 1 : TRUSTED_STREAK
      do {
        const tag = leaf.tag(row)
        if (resets(tag)) reset = true
        if (scope.selection.shows(tag))
          this.addPart(scope, tag, leaf.buffer, leaf.valueStart(row), leaf.valueStart(row + 1))
      } while (++row < leaf.rows && leaf.repeatsKey(row))
      if (row < leaf.rows || !this.goesOn(scope, table, first, number, newerBytes)) break
    }
    run.hitStreak = streak
    parts.endLayer()
    return reset
  }

  /** Abridges a bulky row without reading it, where its length is all that is wanted. Returns whether it did. */
  private omitsBulky({ keepBytes, version, selection }: LookupScope, { tag, valueLength }: BulkyLeaf): boolean {
    if (keepBytes > 0 || version.operator !== CONCATENATION) return false
    if (selection.shows(tag)) this.parts.omit(tag, valueLength)
    return true
  }

  /** Whether to search the next leaf too, after the key has ended this one. Otherwise what is left of it is omitted. */
  private goesOn(scope: LookupScope, table: Table, first: number, number: number, newerBytes: number): boolean {
    const { key, start, end } = this
    if (!table.index.mayContinue(number, end - start)) return false
    if (this.parts.values.data.length - newerBytes < scope.keepBytes) return true
    // Many keys straddle two short leaves, and are not worth remembering.
    if (number === first && table.index.lengthOf(number + 1) <= 2 * LEAF_BYTES) return true
    this.omitAll(scope, tailOf(scope.version.operator, table, number + 1, key, start, end))
    return false
  }

  /** Starts to fetch the key's block of each filter, so that those misses overlap. */
  private touchFilters(runs: readonly Run[], selection: Selection): void {
    let touched = 0
    for (const run of runs) {
      if (!asksFilter(run, selection)) continue
      const { loadedFilter } = run.tables[run.tableFor(this.key, this.start, this.end)]
      if (loadedFilter !== undefined) touched ^= loadedFilter.touch(hash[0])
    }
    this.touched = touched
  }

  /** Finds the leaf to search, and starts to fetch it. */
  private leafIn({ cache }: Version, { fences }: Table): number {
    const { key, start, end } = this
    const place = fences.root.placeOf(key, start, end)
    const nearby = fences.touch(place)
    const leaf = fences.leafAt(place, key, start, end)
    this.touched = nearby ^ fetchLeaf(cache.leaves, fences.index, leaf)
    return leaf
  }

  private searchMemtable(scope: LookupScope, memtable: Memtable, horizon: number, keyHash: number): boolean {
    let entry = memtable.newest(keyHash, this.key, this.start, this.end)
    const { log, keyStarts, keyEnds } = memtable.entries
    for (let walked = 0; entry >= 0; entry = memtable.older[entry]) {
      const row = keyStarts[entry] - ROW_HEADER
      if (row >= horizon) continue
      if (++walked > MAX_WALKED_ENTRIES && scope.keepBytes === 0) {
        const history = historyOf(scope.version.operator, memtable, entry)
        this.omitAll(scope, history.omitted)
        this.parts.endLayer()
        return history.resets
      }
      const tag = tagAt(log.view, row)
      if (scope.selection.shows(tag)) this.addPart(scope, tag, log, keyEnds[entry], rowEndAt(log.view, row))
      this.parts.endLayer()
      if (resets(tag)) return true
    }
    return false
  }

  private addPart(scope: LookupScope, tag: number, source: ByteBuffer, start: number, end: number): void {
    if (end - start <= LEAF_BYTES || scope.keepBytes > 0) this.parts.add(tag, source, start, end)
    else this.parts.omit(tag, scope.version.operator.weigh(source, start, end))
  }

  private omitAll({ selection }: LookupScope, omitted: Omitted): void {
    for (const [tag, weight] of omitted) if (selection.shows(tag)) this.parts.omit(tag, weight)
  }
}
