import { StoreError } from '../../errors.js'
import { type ClassEntry, unknownClass } from '../rows/classes.js'
import { APPEND } from '../rows/rows.js'
import type { WriteBatch } from '../rows/write-batch.js'

/** The classes as writes see them, which includes those that are not committed yet. An id is never used twice. */
export class ClassRegistry {
  nextId: number
  private readonly byName = new Map<string, ClassEntry>()
  /** The names that an ingest has claimed, and what each meant before. */
  private readonly claimed = new Map<string, ClassEntry | undefined>()

  constructor(nextId: number, entries: readonly ClassEntry[]) {
    this.nextId = nextId
    this.restore(entries)
  }

  /** `nextId` is above the ids of removed classes too, which live on in rows. */
  restore(entries: readonly ClassEntry[], nextId = 0): void {
    this.nextId = Math.max(this.nextId, nextId)
    for (const entry of entries) {
      this.byName.set(entry.name, entry)
      this.nextId = Math.max(this.nextId, entry.id + 1)
    }
  }

  find(name: string): ClassEntry | undefined {
    return this.byName.get(name)
  }

  /** Tags the batch's rows with their classes, and adds those that are new to `created`. */
  resolve({ rows, classRows }: WriteBatch, created: ClassEntry[]): void {
    for (const { name } of classRows) {
      if (!this.byName.get(name)?.ingested) continue
      throw new StoreError('LEVEL_NOT_SUPPORTED', `class ${name} was made by index, so it takes no append`)
    }
    for (const { row, name } of classRows) {
      if (!this.byName.has(name)) created.push(this.create(name, false))
      rows.view.setInt32(row, APPEND + this.byName.get(name)!.id, true)
    }
  }

  /** Later appends under this name make a new class. */
  forget(name: string): ClassEntry {
    const entry = this.byName.get(name)
    if (this.claimed.has(name)) throw new StoreError('LEVEL_NOT_SUPPORTED', `class ${name} is being indexed`)
    if (!entry) unknownClass(name)
    this.byName.delete(name)
    return entry
  }

  /** Takes a name for an ingest, until `endClaims`: the existing class if `extend`, and otherwise a new one. */
  claim(name: string, extend: boolean): ClassEntry {
    const existing = this.byName.get(name)
    this.claimed.set(name, existing)
    return existing && extend ? existing : this.create(name, true)
  }

  endClaims(published: boolean): void {
    for (const [name, before] of published ? [] : [...this.claimed].reverse()) {
      // No row has these ids. Giving them back lets a shard that is tried again agree with the others.
      const taken = this.byName.get(name)
      if (taken !== before && taken?.id === this.nextId - 1) this.nextId--
      if (before) this.byName.set(name, before)
      else this.byName.delete(name)
    }
    this.claimed.clear()
  }

  private create(name: string, ingested: boolean): ClassEntry {
    const entry = { id: this.nextId++, name, ingested }
    this.byName.set(name, entry)
    return entry
  }
}
