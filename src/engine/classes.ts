import { StoreError } from '../errors.js'
import { APPEND, PUT, UNNAMED_CLASS } from './rows.js'

export interface ClassEntry {
  id: number
  name: string
  /** Made by a bulk load, so closed to `append`. */
  bulk: boolean
}

const MAX_NAME_LENGTH = 1024

/** Returns `name` if it can name a class or a topic, and throws otherwise. */
export function checkClassName(name: unknown): string {
  const problem = problemWith(name)
  if (problem === undefined) return name as string
  const shown = typeof name === 'string' ? JSON.stringify(name.slice(0, 80)) : String(name)
  throw new StoreError('LEARNED_BAD_OPTION', `${shown} cannot name a class: ${problem}`)
}

function problemWith(name: unknown): string | undefined {
  if (typeof name !== 'string' || name === '') return 'a name is a non-empty string'
  if (name.length > MAX_NAME_LENGTH) return `it is longer than ${MAX_NAME_LENGTH} characters`
  if (/[,\p{Cc}\p{Cs}]/u.test(name)) return 'it has a comma or a control character'
  return name === 'unclassified' ? 'that name is reserved' : undefined
}

/** The rows that a read should see. */
export class Selection {
  /** The one class selected, or -1 for all. */
  readonly classId: number
  private readonly liveTags: Uint8Array

  constructor(liveTags: Uint8Array, classId: number) {
    this.liveTags = liveTags
    this.classId = classId
  }

  shows(tag: number): boolean {
    return this.classId < 0 ? tag < this.liveTags.length && this.liveTags[tag] === 1 : tag === APPEND + this.classId
  }
}

/** The named classes of one view. */
export class ClassList {
  readonly entries: readonly ClassEntry[]
  /** Puts, and appends to classes that have not been removed. */
  readonly all: Selection
  private readonly liveTags: Uint8Array
  private byName: Map<string, { entry: ClassEntry; selection: Selection }> | undefined
  private byId: Map<number, ClassEntry> | undefined

  constructor(entries: readonly ClassEntry[]) {
    this.entries = entries
    this.liveTags = new Uint8Array(APPEND + 1 + entries.reduce((highest, { id }) => Math.max(highest, id), 0))
    this.liveTags[PUT] = this.liveTags[APPEND + UNNAMED_CLASS] = 1
    for (const { id } of entries) this.liveTags[APPEND + id] = 1
    this.all = new Selection(this.liveTags, -1)
  }

  /** Undefined for the unnamed class, and for one that was removed. */
  withId(id: number): ClassEntry | undefined {
    return (this.byId ??= new Map(this.entries.map((entry) => [entry.id, entry]))).get(id)
  }

  find(name: string): ClassEntry | undefined {
    return this.named(name)?.entry
  }

  /** Throws for an unknown class. */
  get(name: string): ClassEntry {
    return (this.named(name) ?? unknownClass(name)).entry
  }

  /** One class, or all of them if none is named. Throws for an unknown class. */
  select(name: string | undefined): Selection {
    return name === undefined ? this.all : (this.named(name) ?? unknownClass(name)).selection
  }

  /** Adds the entries that are not here yet. */
  plus(entries: readonly ClassEntry[]): ClassList {
    return new ClassList([...this.entries, ...entries.filter(({ id }) => !this.all.shows(APPEND + id))])
  }

  minus(entries: readonly ClassEntry[]): ClassList {
    const ids = new Set(entries.map(({ id }) => id))
    return new ClassList(this.entries.filter(({ id }) => !ids.has(id)))
  }

  private named(name: string): { entry: ClassEntry; selection: Selection } | undefined {
    this.byName ??= new Map(
      this.entries.map((entry) => [entry.name, { entry, selection: new Selection(this.liveTags, entry.id) }]),
    )
    return this.byName.get(name)
  }
}

export function unknownClass(name: string): never {
  throw new StoreError('LEARNED_UNKNOWN_CLASS', `the store has no class named ${JSON.stringify(name)}`)
}
