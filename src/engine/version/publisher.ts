import { Serial } from '../../runtime/serial.js'
import type { FileSpace } from '../fs/file-names.js'
import type { ClassEntry } from '../rows/classes.js'
import type { Table } from '../table/table.js'
import type { Attachment } from './attachment.js'
import type { ClassRegistry } from './class-registry.js'
import { Draft } from './draft.js'
import type { Health } from './health.js'
import { storedForm, writeManifest } from './manifest.js'
import type { Contents } from './version.js'
import type { VersionSet } from './version-set.js'

/** A change to the store's contents. It is applied twice, to the manifest and then to memory, so it must be pure. */
export type Edit = (contents: Contents) => Partial<Contents>

/** Changes which files make up the store: one change at a time, each entirely or not at all. */
export class Publisher {
  /** The bytes of all the tables published since the store was opened. */
  tableBytes = 0
  hasPublished = false
  private readonly turns = new Serial()
  /** The record that made each class. Until that is flushed it may yet be lost, so no manifest names the class. */
  private readonly madeBy = new Map<number, number>()

  constructor(
    readonly space: FileSpace,
    readonly versions: VersionSet,
    readonly classes: ClassRegistry,
    readonly health: Health,
  ) {}

  /** Shows the classes that a journal record uses for the first time. */
  addClasses(entries: readonly ClassEntry[], sequence: number): void {
    for (const { id } of entries) this.madeBy.set(id, sequence)
    this.versions.install({ classes: this.versions.current.classes.plus(entries) })
  }

  async withDraft<T>(work: (draft: Draft) => Promise<T>): Promise<T> {
    const draft = new Draft(this.space, this.versions.current.cache)
    try {
      return await work(draft)
    } finally {
      await draft.end()
    }
  }

  /** New files must come from `draft`. */
  async publish(edit: Edit, draft?: Draft): Promise<void> {
    await draft?.sync()
    return this.turns.run(async () => {
      const { versions, space } = this
      this.health.throwIfFailed()
      const before = versions.current.contents
      const after = { ...before, ...edit(before) }
      const kept = new Set(filesOf(after))
      // If writing the manifest fails, either the old one or the new may be on disk, so both sets of files stay.
      for (const file of kept) {
        if (file.obsolete && 'rows' in file.entry) this.tableBytes += file.entry.bytes
        file.obsolete = false
      }
      const stored = storedForm(after, Atomics.load(space.nextFile, 0), this.classes.nextId)
      const classes = stored.classes.filter(({ id }) => (this.madeBy.get(id) ?? 0) <= stored.flushedSequence)
      try {
        await writeManifest(space.folder, { ...stored, classes })
      } catch (error) {
        this.health.fail(error)
        throw error
      }
      for (const [id, sequence] of this.madeBy) if (sequence <= stored.flushedSequence) this.madeBy.delete(id)
      for (const file of filesOf(before)) file.obsolete = !kept.has(file)
      this.hasPublished = true
      // Commits may have added classes and memtables meanwhile.
      versions.install(edit(versions.current))
    })
  }
}

function filesOf({ runs, attachments }: Contents): (Table | Attachment)[] {
  return [...runs.flatMap((run) => run.tables), ...attachments]
}

/** The edit that removes classes, and the attachments that are left without an owner. */
export function withoutClasses(
  contents: Contents,
  removed: readonly ClassEntry[],
): Pick<Contents, 'classes' | 'attachments'> {
  const classes = contents.classes.minus(removed)
  const attachments = contents.attachments.filter(
    ({ entry: { owners } }) => owners.length === 0 || owners.some((id) => classes.withId(id)),
  )
  return { classes, attachments }
}
