import { existsSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { Manifest } from '#proto/manifest'
import { FORMAT_VERSION, seal, unseal } from '../../codec/sealed.js'
import { corruption, StoreError } from '../../errors.js'
import { disk, draftOf, removeGarbage, replaceFile, writeFile } from '../fs/disk.js'
import { isDraft, LOCK_FOLDER, MANIFEST, MANIFEST_COPY, parseName } from '../fs/file-names.js'
import { type ClassEntry, ClassList } from '../rows/classes.js'
import type { Cache } from '../table/cache.js'
import { Run, type RunRecord } from '../table/run.js'
import { Table } from '../table/table.js'
import type { TableEntry } from '../table/table-file.js'
import { Attachment, type AttachmentEntry } from './attachment.js'
import { PLAIN_SCHEMA, type Schema } from './layer.js'
import { type Contents, Version } from './version.js'

/** A manifest as plain data. */
export interface Stored {
  schema: Schema
  flushedSequence: number
  nextFile: number
  nextClass: number
  classes: readonly ClassEntry[]
  runs: RunRecord<TableEntry>[]
  attachments: AttachmentEntry[]
}

export function emptyStore(schema = PLAIN_SCHEMA): Stored {
  return { schema, flushedSequence: 0, nextFile: 1, nextClass: 1, classes: [], runs: [], attachments: [] }
}

export function storedForm(contents: Contents, nextFile: number, nextClass: number): Stored {
  return {
    schema: contents.schema,
    flushedSequence: contents.flushedSequence,
    nextFile,
    nextClass,
    classes: contents.classes.entries,
    runs: contents.runs.map((run) => run.record((table) => table.entry)),
    attachments: contents.attachments.map((attachment) => attachment.entry),
  }
}

/** The numbers of the tables and attachments that a manifest names. */
export function filesIn(stored: Stored): number[] {
  return [...tablesIn(stored), ...stored.attachments].map(({ file }) => file)
}

export function tablesIn({ runs }: Stored): TableEntry[] {
  return runs.flatMap(({ tables }) => tables)
}

/** Opens the files that a manifest names. The caller holds the result. */
export function openVersion(folder: string, stored: Stored, cache?: Cache): Version {
  const opened: Table[] = []
  try {
    const open = (entry: TableEntry): Table => {
      opened.push(Table.open(folder, entry, cache).hold())
      return opened.at(-1)!
    }
    const runs = stored.runs.map((run) => Run.from(run, open))
    const attachments = stored.attachments.map((entry) => new Attachment(folder, entry))
    return new Version({ ...stored, classes: new ClassList(stored.classes), runs, attachments }, cache).hold()
  } finally {
    for (const table of opened) table.release()
  }
}

/** Replaces the manifest, durably. The files that it names must be synced already. */
export async function writeManifest(folder: string, { schema, classes, runs, ...rest }: Stored): Promise<void> {
  const message = { ...rest, ...schema, classes: [...classes], runs }
  const bytes = seal(Manifest.encode({ ...message, formatVersion: FORMAT_VERSION }).finish())
  // New files must have their names on disk before the manifest that names them does.
  if (runs.length > 0 || rest.attachments.length > 0) await disk.syncFolder(folder)
  await replaceFile(join(folder, MANIFEST), bytes)
  await disk.syncFolder(folder)
  writeCopy(folder, bytes)
}

/** A crash can leave the copy behind the manifest, and power loss can leave it torn. */
export function refreshManifestCopy(folder: string): void {
  const bytes = disk.readFile(join(folder, MANIFEST))!
  if (!copyEquals(folder, bytes)) writeCopy(folder, bytes)
}

function copyEquals(folder: string, manifest: Buffer): boolean {
  try {
    return disk.readFile(join(folder, MANIFEST_COPY))?.equals(manifest) ?? false
  } catch {
    return false
  }
}

/** Only repair reads the copy. So it is not synced, and a failure to write it is left for `verify` to report. */
function writeCopy(folder: string, bytes: Buffer): void {
  const path = join(folder, MANIFEST_COPY)
  try {
    writeFile(draftOf(path), bytes)
    disk.rename(draftOf(path), path)
  } catch {
    removeGarbage(draftOf(path))
  }
}

export function decodeManifest(bytes: Buffer, path: string): Stored {
  const message = Manifest.decode(unseal(bytes, path))
  if (message.formatVersion > FORMAT_VERSION) {
    const problem = `has format version ${message.formatVersion}, and this release reads up to ${FORMAT_VERSION}`
    throw new StoreError('LEARNED_NEWER_FORMAT', `${path} ${problem}: upgrade learned-level`)
  }
  // The decoder gives views of its input and leaves defaults on prototypes. Neither would survive a trip to a worker.
  const { layer, operator, shard, flushedSequence, nextFile, nextClass } = message
  const own = (field: Uint8Array | null | undefined): Uint8Array => new Uint8Array(field ?? [])
  const bound = (field: Uint8Array | null | undefined): Uint8Array | undefined => (field ? own(field) : undefined)
  const range = shard ? { from: bound(shard.from), to: bound(shard.to) } : undefined
  return {
    schema: { layer, settings: own(message.settings), operator, shard: range },
    flushedSequence,
    nextFile,
    nextClass,
    classes: message.classes.map(({ id, name, ingested }) => ({ id, name, ingested })),
    runs: message.runs.map(({ tables, cleared }) => ({
      tables: tables.map(
        ({ file, bytes, savedBytes, rows, firstKey, lastKey, footerBytes, checksum, id, keyspace }) => {
          const keys = { firstKey: own(firstKey), lastKey: own(lastKey) }
          return { file, bytes, savedBytes, rows, ...keys, footerBytes, checksum, id, keyspace }
        },
      ),
      cleared: cleared.map(own),
    })),
    attachments: message.attachments.map(({ file, name, pageEnds, summary, owners, id }) => {
      return { file, name, pageEnds, summary: own(summary), owners, id }
    }),
  }
}

/** The folder's manifest, or undefined if a store could be made there. A folder of anything else is refused. */
export function readManifest(folder: string): Stored | undefined {
  const path = join(folder, MANIFEST)
  // Listed first, so that a store which another process is creating is never taken for one without a manifest.
  const names = disk.list(folder) ?? []
  const bytes = disk.readFile(path)
  if (bytes) return decodeManifest(bytes, path)
  if (names.some((name) => name === MANIFEST_COPY || parseName(name))) throw corruption(path, 'it is missing')
  const foreign = foreignName(names)
  if (foreign === undefined) return undefined
  const holds = names.includes('CURRENT')
    ? `a plain LevelDB database. To bring it in, run: ${importCommands(resolve(folder))}`
    : `other files, such as ${foreign}: use a new folder`
  throw new StoreError('LEARNED_NOT_A_STORE', `${folder} is not a learned-level store, but holds ${holds}`)
}

/** They leave a store at the path that the application knows, and the old database under a name that is free. */
function importCommands(folder: string): string {
  let aside = `${folder}.leveldb`
  for (let attempt = 2; existsSync(aside); attempt++) aside = `${folder}.leveldb-${attempt}`
  const [store, source] = [folder, aside].map(shellWord)
  return `mv ${store} ${source} && npx learned-level import ${store} ${source}`
}

function shellWord(path: string): string {
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`
}

/** One of a folder's names that stands in the way of a new store. */
export function foreignName(names: string[]): string | undefined {
  return names.find((name) => !/^\.|^lost\+found$/.test(name) && name !== LOCK_FOLDER && !isDraft(name))
}

export function existingManifest(folder: string): Stored {
  const stored = readManifest(folder)
  if (!stored) throw noSuchStore(folder)
  return stored
}

export function storeExists(folder: string): StoreError {
  return new StoreError('LEARNED_STORE_EXISTS', `the store ${folder} already exists`)
}

export function noSuchStore(folder: string): StoreError {
  return new StoreError('LEARNED_NOT_A_STORE', `the store ${folder} does not exist`)
}

/** Changes whenever a writer has published anything. */
export function manifestStamp(folder: string): string | undefined {
  const stats = statSync(join(folder, MANIFEST), { throwIfNoEntry: false })
  return stats && `${stats.ino} ${stats.mtimeMs}`
}
