import type { ByteBuffer } from '../../codec/bytes.js'
import type { Selection } from '../classes.js'
import { contains, type KeyRange, outOfShard } from '../key-range.js'
import type { Memtable } from '../memtable.js'
import { ROW_HEADER, rowEndAt, tagAt } from '../row-log.js'
import { resets } from '../rows.js'
import type { LeafSource } from '../table/cache.js'
import { LEAF_BYTES } from '../table/leaf-format.js'
import { Leaf } from '../table/leaf.js'
import { LATEST, type Moment, PLAIN_SCHEMA } from '../view.js'
import { historyOf, type Omitted, tailOf, weigh } from './omitted.js'
import { Parts } from './parts.js'
import { Probe } from './probe.js'

/** As `keepBytes`: all of the value. */
export const WHOLE = 2 ** 31 - 1

/** Walking this many of a key's entries in a memtable takes about as long as finding what they weighed last time. */
const MAX_WALKED_ENTRIES = 16

/** Finds the parts of one key after another. It allocates nothing, so a result lasts until the next search. */
export class Lookup {
  readonly parts = new Parts()
  readonly leaf = new Leaf()
  /** How many times the filters have let a key through to a table's rows. */
  rowSearches = 0
  /** One source for each run, to be used instead of the view's cache. */
  sources: LeafSource[] | undefined = undefined
  /** How many varints the last search left out of the value. */
  skipped = 0
  /** Only keeps the compiler from dropping the loads that fetch memory ahead. */
  touched = 0
  /** For `lookupMany`. */
  readonly probes: Probe[] = []
  private keepBytes = WHOLE
  private schema = PLAIN_SCHEMA
  private readonly probe = new Probe()

  /**
   * Returns whether the key is present, and leaves its value in `parts`. Of a very long list of varints only the first
   * `keepBytes` are sure to be there: later parts may have their tags alone.
   */
  find(moment: Moment, selection: Selection, key: DataView, start: number, end: number, keepBytes = WHOLE): boolean {
    const { probe } = this
    const { runs, cache } = moment.view
    this.keepBytes = keepBytes
    probe.begin(key, start, end)
    if (this.searchMemtables(moment, selection, probe) || runs.length === 0) return this.parts.finish()
    probe.findTables(runs)
    if (runs.length > 1) this.touched = probe.touchFilters()
    probe.aim(selection.classId)
    this.touched = probe.touchLeaf(cache)
    return this.searchTables(cache, selection, probe)
  }

  /** As `find`, for a probe that has been aimed already. */
  complete(moment: Moment, selection: Selection, probe: Probe, keepBytes: number): boolean {
    this.keepBytes = keepBytes
    if (this.searchMemtables(moment, selection, probe)) return this.parts.finish()
    return this.searchTables(moment.view.cache, selection, probe)
  }

  /** Begins a search. Returns whether it met a put or a delete, which ends it. So do `searchMemtable` and `searchTable`. */
  private searchMemtables({ view, horizon }: Moment, selection: Selection, probe: Probe): boolean {
    const { memtables, schema } = view
    if (schema.shard !== undefined) checkInShard(schema.shard, probe.key, probe.start, probe.end)
    this.parts.clear()
    this.skipped = 0
    this.schema = schema
    for (let i = memtables.length - 1; i >= 0; i--, horizon = LATEST) {
      if (this.searchMemtable(memtables[i], horizon, selection, probe)) return true
    }
    return false
  }

  private searchMemtable(memtable: Memtable, horizon: number, selection: Selection, probe: Probe): boolean {
    const { log } = memtable
    let entry = memtable.newest(probe.hash[0], probe.key, probe.start, probe.end)
    for (let walked = 0; entry >= 0; entry = memtable.older[entry]) {
      const row = memtable.keyStarts[entry] - ROW_HEADER
      if (row >= horizon) continue
      if (++walked > MAX_WALKED_ENTRIES && this.keepBytes === 0) {
        const history = historyOf(this.schema, memtable, entry)
        this.skip(history.omitted, selection)
        this.parts.endLayer()
        return history.resets
      }
      const tag = tagAt(log.view, row)
      if (selection.shows(tag)) this.addPart(tag, log, memtable.keyEnds[entry], rowEndAt(log.view, row))
      this.parts.endLayer()
      if (resets(tag)) return true
    }
    return false
  }

  /** Ends a search, and returns whether the key is present. */
  private searchTables(cache: LeafSource, selection: Selection, probe: Probe): boolean {
    const { sources, parts } = this
    for (; probe.run >= 0; probe.aim(selection.classId)) {
      const reset = this.searchTable(sources === undefined ? cache : sources[probe.run], selection, probe)
      parts.endLayer()
      if (reset) break
    }
    return parts.finish()
  }

  private searchTable(source: LeafSource, selection: Selection, probe: Probe): boolean {
    const { leaf, parts } = this
    const { key, start, end } = probe
    const table = probe.tables[probe.run]
    let streak = 0
    let reset = false
    const newerBytes = parts.values.data.length
    this.rowSearches++
    for (let number = probe.leaf; ; number++) {
      source.load(table, number, leaf)
      let row = leaf.lowerBound(key, start, end)
      if (!leaf.matched) break
      streak = (table.hitStreak + 1) & 0xfffffff
      do {
        const tag = leaf.tag(row)
        if (resets(tag)) reset = true
        if (selection.shows(tag)) this.addPart(tag, leaf.buffer, leaf.valueStart(row), leaf.valueStart(row + 1))
      } while (++row < leaf.rows && leaf.repeatsKey(row))
      if (row < leaf.rows || !table.index.mayContinue(number, end - start)) break
      if (parts.values.data.length - newerBytes < this.keepBytes) continue
      // Many keys straddle two short leaves, and are not worth remembering.
      if (number === probe.leaf && table.index.lengthOf(number + 1) <= 2 * LEAF_BYTES) continue
      this.skip(tailOf(this.schema, table, number + 1, key, start, end), selection)
      break
    }
    table.hitStreak = streak
    return reset
  }

  private addPart(tag: number, source: ByteBuffer, start: number, end: number): void {
    if (end - start <= LEAF_BYTES || this.keepBytes > 0) return this.parts.add(tag, source, start, end)
    this.parts.add(tag, source, 0, 0)
    this.skipped += weigh(this.schema, source, start, end)
  }

  private skip(tail: Omitted, selection: Selection): void {
    for (const [tag, count] of tail) {
      if (!selection.shows(tag)) continue
      this.parts.add(tag, this.leaf.buffer, 0, 0)
      this.skipped += count
    }
  }
}

/** A shard knows nothing of the keys outside its range, so it must not call them absent, nor take them. */
export function checkInShard(shard: KeyRange, key: DataView, start: number, end: number): void {
  if (!contains(shard, new Uint8Array(key.buffer, start, end - start))) throw outOfShard()
}
