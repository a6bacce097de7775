// Shards hold disjoint key ranges, so their tables line up as they are. Joining links them, and rewrites no row.
import { resolve } from 'node:path'
import { corruption } from '../../errors.js'
import { mapStage } from '../../runtime/concurrency.js'
import type { Job } from '../../runtime/job.js'
import type { Pool } from '../../runtime/pool.js'
import { disk, writeFile } from '../fs/disk.js'
import { type FileSpace, pathOf, takeFileNumber } from '../fs/file-names.js'
import { flushToMemory } from '../recovery/memory-flush.js'
import { openReadOnly } from '../recovery/read-only.js'
import type { ClassEntry } from '../rows/classes.js'
import { removeTableFiles, type Table } from '../table/table.js'
import type { TableEntry } from '../table/table-file.js'
import type { Schema } from '../version/layer.js'
import type { VersionSet } from '../version/version-set.js'
import type { Ingest } from '../write/ingest.js'
import { nextClassOf } from './backup.js'
import { areFewBytes, copyTask, modelBytes } from './table-tasks.js'

/** A store that is to be joined with others. */
export interface ShardSource {
  folder: string
  schema: Schema
  classes: readonly ClassEntry[]
}

export interface JoinOptions {
  locations: readonly string[]
  /** Throws unless the stores are one whole set, with the same classes and attachments. */
  check: (shards: ShardSource[]) => void
}

/** Gives an empty store all that is in a set of shards. */
export async function joinShards(
  ingest: Ingest,
  { locations, check }: JoinOptions,
  pool: Pool,
  width: number,
  job: Job,
): Promise<void> {
  const opened: VersionSet[] = []
  try {
    const shards = locations.map((location): ShardSource => {
      const folder = resolve(location)
      const versions = openReadOnly(folder)
      opened.push(versions)
      flushToMemory(folder, versions)
      return { folder, schema: versions.current.schema, classes: versions.current.classes.entries }
    })
    check(shards)
    const versions = opened.map(({ current }) => current)
    // A key has rows in one shard only, so runs of the same place in their shards can be one run.
    const runs = Array.from({ length: Math.max(...versions.map(({ runs }) => runs.length)) }, () => ingest.newRun())
    const tables = versions.flatMap((version) =>
      version.runs.flatMap((run, age) => run.tables.map((table) => ({ table, age }))),
    )
    await mapStage(job, 'merging', tables, width, async ({ table, age }) => {
      runs[age].add([await linkOrCopy(table, ingest.space, pool, job)])
    })
    for (const attachment of versions[0].attachments) {
      const copy = ingest.attach(attachment.entry.name)
      await copy.addPages(attachment.pages())
      ingest.finishAttachment(copy, attachment.entry.summary, attachment.entry.owners)
    }
    ingest.takeClasses(shards[0].classes, Math.max(...versions.map(nextClassOf)))
    ingest.schema = { ...shards[0].schema, shard: undefined }
  } finally {
    for (const versions of opened) versions.close()
  }
}

/** Tables never change, so two stores can share one. Where they cannot, as across file systems, it is copied. */
async function linkOrCopy(table: Table, space: FileSpace, pool: Pool, { stop }: Job): Promise<TableEntry> {
  const { folder } = space
  const { entry, handle } = table
  const number = takeFileNumber(space)
  const path = pathOf(folder, number, 'table')
  try {
    if ('fd' in handle.source && disk.link(table.path, path)) {
      if (disk.size(path) !== entry.bytes) throw corruption(table.path, `it should have ${entry.bytes} bytes`)
      writeFile(pathOf(folder, number, 'model'), disk.readFile(table.modelPath) ?? modelBytes(table))
    } else {
      await pool.run(copyTask, { handle, to: folder, number, stop }, areFewBytes([entry]))
    }
  } catch (error) {
    removeTableFiles(folder, number)
    throw error
  }
  return { ...entry, file: number }
}
