// Shards hold disjoint key ranges, so their tables line up as they are. A merge links them and writes one manifest.
import { resolve } from 'node:path'
import type { Attachment } from '../../engine/attachment.js'
import { disk, writeFile } from '../../engine/disk.js'
import { pathOf, takeFileNumber } from '../../engine/layout.js'
import { existingManifest } from '../../engine/manifest.js'
import { mapConcurrently, SMALL_TASK_BYTES, widthWithin } from '../../engine/pool.js'
import { openReadOnly } from '../../engine/read-only.js'
import type { Store } from '../../engine/store.js'
import { Cache } from '../../engine/table/cache.js'
import { Run } from '../../engine/table/run.js'
import { removeTableFiles } from '../../engine/table/run-writer.js'
import type { Table } from '../../engine/table/table.js'
import { type Job, type StopFlag, throwIfStopped, withStopFlag } from '../../engine/task.js'
import { copyTask, modelBytes } from '../../engine/upkeep/table-tasks.js'
import type { View } from '../../engine/view.js'
import type { Draft } from '../../engine/write/draft.js'
import { flushToMemory } from '../../engine/write/memory-flush.js'
import { aborted, corruption, StoreError } from '../../errors.js'
import { type KmerOptions, withSettings } from '../settings.js'
import { fillBlank } from './label.js'
import { completeSet, type Member } from './set.js'

interface OpenShard extends Member {
  view: View
  nextClass: number
}

export function merge(store: Store, locations: readonly string[], asked: KmerOptions, job: Job): Promise<void> {
  if (!Array.isArray(locations)) throw new StoreError('LEARNED_BAD_OPTION', 'merge takes an array of locations')
  return fillBlank(store, 'a merge', async () => {
    const shards: OpenShard[] = []
    try {
      for (const location of locations) shards.push(openShard(resolve(location)))
      const set = completeSet(shards, asked)
      await store.writer.publisher.withDraft((draft) => join(store, draft, set, job))
    } finally {
      for (const { view } of shards) view.release()
    }
  })
}

function openShard(folder: string): OpenShard {
  const versions = openReadOnly(folder, new Cache(0))
  flushToMemory(folder, versions)
  const view = versions.current
  const nextClass = view.classes.entries.reduce(
    (next, { id }) => Math.max(next, id + 1),
    existingManifest(folder).nextClass,
  )
  return { folder, view, nextClass, contents: { schema: view.schema, classes: view.classes.entries } }
}

async function join(store: Store, draft: Draft, shards: OpenShard[], job: Job): Promise<void> {
  const { writer, pool } = store
  const sources = shards.flatMap(({ view }) =>
    view.runs.flatMap((run, age) => run.tables.map((table) => ({ table, age }))),
  )
  const byAge: Table[][] = []
  let done = 0
  const adopted = await withStopFlag(job.signal, (stop) =>
    mapConcurrently(sources, widthWithin(store.memory, pool.width), ({ table }) => {
      job.onProgress?.({ stage: 'merging', done: done++, total: sources.length })
      return adoptTable(store, draft, table, stop)
    }),
  )
  // A key has rows in one shard only, so runs of the same place in their shards can be one run.
  for (const [place, { age }] of sources.entries()) (byAge[age] ??= []).push(adopted[place])
  const runs = byAge.map((tables) => new Run(tables))
  // Every shard has the whole list of sequences.
  const { schema, classes, attachments: lists } = shards[0].view
  const attachments = lists.map((list) => copyAttachment(list, draft))
  await draft.sync()
  if (job.signal.aborted) throw aborted()
  // The ids of removed classes live on in rows, and must not be used again.
  writer.classes.nextId = Math.max(writer.classes.nextId, ...shards.map(({ nextClass }) => nextClass))
  const whole = { ...withSettings(schema, { shard: undefined }), shard: undefined }
  await writer.amend(() => ({ schema: whole, classes, runs, attachments }))
  writer.classes.restore(classes.entries)
}

/** Tables never change, so two stores can share one. Where they cannot, as across file systems, it is copied. */
async function adoptTable({ pool }: Store, draft: Draft, table: Table, stop: StopFlag): Promise<Table> {
  const { folder } = draft.space
  const { entry, handle } = table
  const number = takeFileNumber(draft.space)
  const path = pathOf(folder, number, 'table')
  throwIfStopped(stop)
  try {
    if ('fd' in table.file && disk.link(table.file.path, path)) {
      if (disk.size(path) !== entry.bytes) throw corruption(table.file.path, `it should have ${entry.bytes} bytes`)
      writeFile(pathOf(folder, number, 'model'), disk.readFile(table.modelPath) ?? modelBytes(table))
    } else {
      await pool.run(copyTask, { handle, to: folder, number, stop }, entry.bytes < SMALL_TASK_BYTES)
    }
  } catch (error) {
    removeTableFiles(folder, number)
    throw error
  }
  return draft.adopt([{ ...entry, file: number }])[0]
}

function copyAttachment(source: Attachment, draft: Draft): Attachment {
  const { name, summary, owners } = source.entry
  const copy = draft.attach(name)
  for (const page of source.pages()) copy.addPage(page)
  return draft.finishAttachment(copy, summary, owners)
}
