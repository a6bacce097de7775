import type { ByteBuffer } from '../../codec/bytes.js'
import type { Memtable } from '../memtable/memtable.js'
import type { Selection } from '../rows/classes.js'
import { checkInShard } from '../rows/key-range.js'
import { ROW_HEADER, rowEndAt, tagAt } from '../rows/row-log.js'
import { resets } from '../rows/rows.js'
import { Leaf } from '../table/leaf.js'
import { LEAF_BYTES } from '../table/leaf-format.js'
import type { LeafSource } from '../table/leaf-source.js'
import { LATEST, type Version } from '../version/version.js'
import { historyOf, type Omitted, tailOf } from './omitted.js'
import { Parts } from './parts.js'
import { Probe, TRUSTED_STREAK } from './probe.js'

/** As `keepBytes`: all of the value. */
export const WHOLE = 2 ** 31 - 1

/** Walking this many of a key's entries in a memtable takes about as long as finding what they weighed last time. */
const MAX_WALKED_ENTRIES = 16

/** What a lookup looks for, and where. */
export interface LookupScope {
  version: Version
  horizon: number
  selection: Selection
  /** A huge value is abridged, but its first so many bytes are sure to be there. */
  keepBytes: number
  /** One source for each run, to be used instead of the version's cache. */
  sources: LeafSource[] | undefined
}

/** Finds the parts of one key after another. It allocates nothing, so a result lasts until the next search. */
export class Lookup {
  /** How many times the filters have let a key through to a table's rows. */
  rowSearches = 0
  /** Only keeps the compiler from dropping the loads that fetch memory ahead. */
  touched = 0
  readonly leaf = new Leaf()
  readonly probes = [new Probe()]
  private readonly parts = new Parts()

  find(scope: LookupScope, key: ByteBuffer): Parts | undefined {
    const probe = this.probes[0]
    const { runs, cache } = scope.version
    probe.begin(key.view, 0, key.length)
    if (this.searchMemtables(scope, probe) || runs.length === 0) return this.parts.finish()
    probe.findTables(runs)
    if (runs.length > 1) {
      probe.hashForFilters()
      this.touched = probe.touchFilters()
    }
    probe.nextRun(scope.selection.classId)
    this.touched = probe.touchLeaf(cache.leaves)
    return this.searchTables(scope, probe)
  }

  /** As `find`, for a probe that is at its first run already. */
  complete(scope: LookupScope, probe: Probe): Parts | undefined {
    return this.searchMemtables(scope, probe) ? this.parts.finish() : this.searchTables(scope, probe)
  }

  /** Begins a search. Returns whether it met a put or a delete, which ends it. So do `searchMemtable` and `searchTable`. */
  private searchMemtables(scope: LookupScope, probe: Probe): boolean {
    const { memtables, schema } = scope.version
    if (schema.shard !== undefined) checkInShard(schema.shard, probe.key, probe.start, probe.end)
    this.parts.clear()
    for (let i = memtables.length - 1, { horizon } = scope; i >= 0; i--, horizon = LATEST) {
      if (this.searchMemtable(scope, memtables[i], horizon, probe)) return true
    }
    return false
  }

  private searchMemtable(scope: LookupScope, memtable: Memtable, horizon: number, probe: Probe): boolean {
    const { log } = memtable
    let entry = memtable.newest(probe.hash[0], probe.key, probe.start, probe.end)
    for (let walked = 0; entry >= 0; entry = memtable.older[entry]) {
      const row = memtable.keyStarts[entry] - ROW_HEADER
      if (row >= horizon) continue
      if (++walked > MAX_WALKED_ENTRIES && scope.keepBytes === 0) {
        const history = historyOf(scope.version.operator, memtable, entry)
        this.omitAll(scope, history.omitted)
        this.parts.endLayer()
        return history.resets
      }
      const tag = tagAt(log.view, row)
      if (scope.selection.shows(tag)) this.addPart(scope, tag, log, memtable.keyEnds[entry], rowEndAt(log.view, row))
      this.parts.endLayer()
      if (resets(tag)) return true
    }
    return false
  }

  /** Ends a search. */
  private searchTables(scope: LookupScope, probe: Probe): Parts | undefined {
    const { parts } = this
    const { sources, version, selection } = scope
    for (; probe.run >= 0; probe.nextRun(selection.classId)) {
      const reset = this.searchTable(scope, sources === undefined ? version.cache.leaves : sources[probe.run], probe)
      parts.endLayer()
      if (reset) break
    }
    return parts.finish()
  }

  private searchTable(scope: LookupScope, source: LeafSource, probe: Probe): boolean {
    const { leaf, parts } = this
    const { key, start, end } = probe
    const table = probe.tables[probe.run]
    const newerBytes = parts.values.data.length
    let streak = 0
    let reset = false
    this.rowSearches++
    for (let number = probe.leaf; ; number++) {
      source.load(table, number, leaf)
      let row = leaf.find(key, start, end)
      if (row < 0) break
      streak = Math.min(table.hitStreak + 1, TRUSTED_STREAK)
      do {
        const tag = leaf.tag(row)
        if (resets(tag)) reset = true
        if (scope.selection.shows(tag))
          this.addPart(scope, tag, leaf.buffer, leaf.valueStart(row), leaf.valueStart(row + 1))
      } while (++row < leaf.rows && leaf.repeatsKey(row))
      if (row < leaf.rows || !table.index.mayContinue(number, end - start)) break
      if (parts.values.data.length - newerBytes < scope.keepBytes) continue
      // Many keys straddle two short leaves, and are not worth remembering.
      if (number === probe.leaf && table.index.lengthOf(number + 1) <= 2 * LEAF_BYTES) continue
      this.omitAll(scope, tailOf(scope.version.operator, table, number + 1, probe))
      break
    }
    table.hitStreak = streak
    return reset
  }

  private addPart(scope: LookupScope, tag: number, source: ByteBuffer, start: number, end: number): void {
    if (end - start <= LEAF_BYTES || scope.keepBytes > 0) this.parts.add(tag, source, start, end)
    else this.parts.omit(tag, scope.version.operator.weigh(source, start, end))
  }

  private omitAll({ selection }: LookupScope, omitted: Omitted): void {
    for (const [tag, weight] of omitted) if (selection.shows(tag)) this.parts.omit(tag, weight)
  }
}
