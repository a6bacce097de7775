import { join } from 'node:path'
import { Manifest } from '#proto/manifest'
import { FORMAT_VERSION } from '../../codec/sealed.js'
import { Pool } from '../../runtime/pool.js'
import { Flusher } from '../compaction/flusher.js'
import { disk, removeGarbage } from '../fs/disk.js'
import { type FileSpace, isDraft, MANIFEST, parseName } from '../fs/file-names.js'
import { readJournals, soundRecords, unflushed } from '../journal/journal-reader.js'
import { Cache } from '../table/cache.js'
import { ClassRegistry } from '../version/class-registry.js'
import { Health } from '../version/health.js'
import { isPlain } from '../version/layer.js'
import { filesIn, openVersion, existingManifest, refreshManifestCopy, type Stored } from '../version/manifest.js'
import { Publisher } from '../version/publisher.js'
import { VersionSet } from '../version/version-set.js'

/** Opens the files of a locked store. The caller closes the result's `versions`. */
export function openPublisher(folder: string, stored: Stored, cache: Cache, compression?: boolean): Publisher {
  const versions = new VersionSet(openVersion(folder, stored, cache))
  const classes = new ClassRegistry(stored.nextClass, stored.classes)
  return new Publisher(fileSpaceOf(folder, stored, compression), versions, classes, new Health())
}

/** Numbers new files from above both the manifest's count and any leftovers. */
export function fileSpaceOf(folder: string, stored: Stored, compression = true): FileSpace {
  const nextFile = new Int32Array(new SharedArrayBuffer(4)).fill(stored.nextFile)
  for (const file of (disk.list(folder) ?? []).map(parseName)) {
    if (file && file.kind !== 'journal') nextFile[0] = Math.max(nextFile[0], file.number + 1)
  }
  // A layer's rows are dense already.
  return { folder, nextFile, compresses: compression && isPlain(stored.schema) }
}

/** Whether a locked store's manifest is still as an older release wrote it. */
export function hasOlderFormat(folder: string): boolean {
  return Manifest.decode(disk.readFile(join(folder, MANIFEST))!).formatVersion < FORMAT_VERSION
}

/** Finishes whatever a crash interrupted. Being interrupted itself does no harm. */
export async function recoverFiles(publisher: Publisher, stored: Stored, pool: Pool): Promise<void> {
  const { folder } = publisher.space
  await removeLeftovers(folder, stored)
  refreshManifestCopy(folder)
  await replayJournals(publisher, new Flusher(publisher, pool, 0))
}

/** The same for a locked store that nobody has open. */
export async function recoverLocked(folder: string): Promise<void> {
  const stored = existingManifest(folder)
  const publisher = openPublisher(folder, stored, new Cache())
  await recoverFiles(publisher, stored, new Pool(0)).finally(() => publisher.versions.close())
}

async function removeLeftovers(folder: string, stored: Stored): Promise<void> {
  const live = new Set(filesIn(stored))
  const leftovers = (disk.list(folder) ?? []).filter((name) => {
    const file = parseName(name)
    if (!file) return isDraft(name)
    return file.kind === 'journal' ? file.number <= stored.flushedSequence : !live.has(file.number)
  })
  if (leftovers.length === 0) return
  // The last writer may have died before its manifest was durable, and the one before it still needs these files.
  await disk.syncFolder(folder)
  for (const name of leftovers) removeGarbage(join(folder, name))
}

async function replayJournals(publisher: Publisher, flusher: Flusher): Promise<void> {
  const { versions, classes, space } = publisher
  const journals = readJournals(space.folder)
  if (journals.length === 0) return
  for (const records of unflushed(journals, versions.current.flushedSequence).map(soundRecords)) {
    if (records.length === 0) continue
    const { sequence } = records.at(-1)!
    const newClasses = records.flatMap((record) => record.classes)
    classes.restore(newClasses)
    publisher.addClasses(newClasses, sequence)
    const memtable = flusher.addMemtable(records.reduce((sum, { rows }) => sum + rows.length, 0))
    for (const { rows } of records) memtable.log.appendArray(rows)
    await flusher.flush(memtable, sequence)
  }
  // A journal beyond a gap must be gone for good before its sequence numbers are used again.
  for (const { path } of journals) disk.remove(path)
  await disk.syncFolder(space.folder)
}
