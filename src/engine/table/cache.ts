import { MemoryBudget } from '../../runtime/memory-budget.js'
import { LeafCache, LEAST_LEAF_SHARE } from './leaf-cache.js'

/** Indexes may always take this much. Reading one again costs as much as a thousand lookups. */
const MIN_INDEX_BYTES = 32 << 20
/** Decoded pages of attachments may take this share of the budget, or this many bytes if that is more. */
const PAGE_SHARE = 1 / 2
const MIN_PAGE_BYTES = 8 << 20

/** What the cache needs to know of a table. */
export interface Resident {
  /** About what its index takes when it is loaded. */
  readonly indexBytes: number
  readonly entry: { bytes: number }
  unloadIndex(): void
}

/** Decides what a thread keeps in memory for reading. Indexes come first, then filters, and leaves get what is left. */
export class Cache {
  readonly memory: MemoryBudget
  readonly leaves: LeafCache
  private readonly indexLimit: number
  private readonly filterLimit: number
  /** The bytes of each open table's filter, or 0 until that is loaded. */
  private readonly filterBytes = new Map<Resident, number>()
  /** What the loaded filters, and the indexes of all open tables, would take together. */
  private wanted = 0
  /** The tables whose indexes are loaded, in the order of loading. */
  private readonly indexed = new Set<Resident>()
  private indexBytes = 0
  private runs = 0
  private pages = new WeakMap<object, unknown[]>()
  private pageBytes = 0

  /** With no memory, it suits a pass in key order, which never comes back to a table. */
  constructor(memory = new MemoryBudget(0), leafLimit = Infinity) {
    this.memory = memory
    this.leaves = new LeafCache(memory, leafLimit)
    this.filterLimit = memory.total * (1 - LEAST_LEAF_SHARE)
    this.indexLimit = memory.total === 0 ? 0 : Math.max(MIN_INDEX_BYTES, this.filterLimit)
  }

  /** The least budget with which no index of these tables is ever dropped. */
  static budgetToIndex(tables: readonly Resident[]): number {
    return Math.ceil(tables.reduce((sum, table) => sum + table.indexBytes, 1) / (1 - LEAST_LEAF_SHARE))
  }

  get holdsAllIndexes(): boolean {
    return this.wanted <= this.indexLimit
  }

  /** A pass in key order needs two neighbouring indexes of each run at once, whatever the budget. */
  expectRuns(runs: number): void {
    this.runs = Math.max(this.runs, runs)
  }

  add(table: Resident): void {
    this.filterBytes.set(table, 0)
    this.wanted += table.indexBytes
    this.leaves.tableBytes += table.entry.bytes
  }

  remove(table: Resident): void {
    this.admitFilter(table, 0)
    this.dropIndex(table)
    this.filterBytes.delete(table)
    this.wanted -= table.indexBytes
    this.leaves.tableBytes -= table.entry.bytes
  }

  /** Makes room for an index that has just been loaded, by dropping the oldest. */
  admitIndex(table: Resident): void {
    this.indexBytes += table.indexBytes
    this.memory.take(table.indexBytes)
    for (const oldest of this.indexed) {
      if (this.indexBytes <= this.indexLimit || this.indexed.size < 2 * this.runs) break
      this.dropIndex(oldest)
    }
    this.indexed.add(table)
  }

  hasRoomForFilter(bytes: number): boolean {
    return this.wanted + bytes <= this.filterLimit
  }

  /** A filter stays for as long as its table. */
  admitFilter(table: Resident, bytes: number): void {
    const more = bytes - this.filterBytes.get(table)!
    this.filterBytes.set(table, bytes)
    this.wanted += more
    this.memory.take(more)
  }

  /** A page of `file` as `decode` gives it. When pages outgrow their share, all are dropped. */
  page<Page extends { bytes: number }>(
    file: { readPage(page: number): Buffer },
    number: number,
    decode: (page: Buffer) => Page,
  ): Page {
    const known = this.pages.get(file)?.[number]
    if (known) return known as Page
    const page = decode(file.readPage(number))
    if (this.pageBytes + page.bytes > Math.max(MIN_PAGE_BYTES, this.memory.total * PAGE_SHARE)) {
      this.memory.giveBack(this.pageBytes)
      this.pages = new WeakMap()
      this.pageBytes = 0
    }
    this.memory.take(page.bytes)
    this.pageBytes += page.bytes
    if (!this.pages.has(file)) this.pages.set(file, [])
    return (this.pages.get(file)![number] = page)
  }

  private dropIndex(table: Resident): void {
    if (!this.indexed.delete(table)) return
    this.indexBytes -= table.indexBytes
    this.memory.giveBack(table.indexBytes)
    table.unloadIndex()
  }
}
