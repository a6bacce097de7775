import { StoreError } from '../../errors.js'
import { APPEND, DELETE } from './rows.js'

export interface ClassEntry {
  id: number
  name: string
  /** Made by an ingest, so closed to `append`. */
  ingested: boolean
}

/** Classes in the order of their making. Lists share one, each seeing its first so many, so adding one copies nothing. */
class ClassLog {
  readonly entries: ClassEntry[] = []
  /** By tag: 1 for puts, and for appends to these classes. A list has no rows of those that came after it. */
  liveTags = new Uint8Array(APPEND + 1).fill(1).with(DELETE, 0)
  private readonly placeOfId = new Map<number, number>()
  private readonly placeOfName = new Map<string, number>()
  private indexed = 0

  add(entry: ClassEntry): void {
    const tag = APPEND + entry.id
    if (tag >= this.liveTags.length) {
      const shorter = this.liveTags
      this.liveTags = new Uint8Array(2 * tag)
      this.liveTags.set(shorter)
    }
    this.liveTags[tag] = 1
    this.entries.push(entry)
  }

  placeOf(idOrName: number | string): number {
    // Most lists, as those sent to workers, are never searched.
    for (; this.indexed < this.entries.length; this.indexed++) {
      const { id, name } = this.entries[this.indexed]
      this.placeOfId.set(id, this.indexed)
      this.placeOfName.set(name, this.indexed)
    }
    return (typeof idOrName === 'number' ? this.placeOfId.get(idOrName) : this.placeOfName.get(idOrName)) ?? Infinity
  }
}

/** The rows that a read should see. */
export class Selection {
  constructor(
    private readonly liveTags: Uint8Array,
    /** The one class selected, or -1 for all. */
    readonly classId: number,
  ) {}

  shows(tag: number): boolean {
    return this.classId < 0 ? tag < this.liveTags.length && this.liveTags[tag] === 1 : tag === APPEND + this.classId
  }
}

/** The named classes of one version. */
export class ClassList {
  readonly count: number
  /** Puts, and appends to classes that have not been removed. */
  readonly all: Selection
  private readonly log: ClassLog

  constructor(entries: readonly ClassEntry[], log = new ClassLog()) {
    for (const entry of entries) log.add(entry)
    this.log = log
    this.count = log.entries.length
    this.all = new Selection(log.liveTags, -1)
  }

  /** Oldest first. */
  get entries(): ClassEntry[] {
    return this.log.entries.slice(0, this.count)
  }

  /** Every id is below it. */
  get idLimit(): number {
    return 1 + this.entries.reduce((highest, { id }) => Math.max(highest, id), 0)
  }

  /** Undefined for the unnamed class, and for one that was removed. */
  withId(id: number): ClassEntry | undefined {
    return this.at(this.log.placeOf(id))
  }

  find(name: string): ClassEntry | undefined {
    return typeof name === 'string' ? this.at(this.log.placeOf(name)) : undefined
  }

  /** Throws for an unknown class. */
  get(name: string): ClassEntry {
    return this.find(name) ?? unknownClass(name)
  }

  /** One class, or all of them if none is named. Throws for an unknown class. */
  select(name: string | undefined): Selection {
    return name === undefined ? this.all : new Selection(this.log.liveTags, this.get(name).id)
  }

  /** Adds the entries that are not here yet. */
  plus(entries: readonly ClassEntry[]): ClassList {
    const added = entries.filter(({ id }) => !this.withId(id))
    const isLatest = this.count === this.log.entries.length
    return isLatest ? new ClassList(added, this.log) : new ClassList([...this.entries, ...added])
  }

  minus(entries: readonly ClassEntry[]): ClassList {
    const ids = new Set(entries.map(({ id }) => id))
    return new ClassList(this.entries.filter(({ id }) => !ids.has(id)))
  }

  private at(place: number): ClassEntry | undefined {
    return place < this.count ? this.log.entries[place] : undefined
  }
}

export function unknownClass(name: string): never {
  throw new StoreError('LEARNED_UNKNOWN_CLASS', `the store has no class named ${JSON.stringify(name)}`)
}
