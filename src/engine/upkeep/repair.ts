import { join } from 'node:path'
import { mapStage } from '../../runtime/concurrency.js'
import type { Job } from '../../runtime/job.js'
import { SMALL_TASK_BYTES } from '../../runtime/pool.js'
import { disk, removeGarbage, replaceFile, syncFile, writeFile } from '../fs/disk.js'
import { asideOf, journalsIn, parseName, pathOf, takeFileNumber } from '../fs/file-names.js'
import type { JournalDamage } from '../journal/journal-reader.js'
import { fileSpaceOf } from '../recovery/recovery.js'
import { overlaps, spanning } from '../rows/key-range.js'
import { removeTableFiles } from '../table/table.js'
import { expandedBytes, type TableEntry } from '../table/table-file.js'
import { Attachment, type AttachmentEntry, writeCopy } from '../version/attachment.js'
import { filesIn, type Stored, tablesIn, writeManifest } from '../version/manifest.js'
import { derivationOf, type MendedPages, publishDerived, type Resources } from './derived.js'
import type { Finding, Inspection } from './inspect.js'
import { type Damage, type KeySpan, type LostRegion, problemWith } from './report.js'
import { salvageTask } from './salvage.js'
import { modelBytes, withTable } from './table-tasks.js'

type Mending = Pick<Damage, 'outcome' | 'lost' | 'lostKeys' | 'lostRegions'>

/** Mends a locked store, and notes on each piece of damage what became of it. Damaged files are set aside. */
export async function repair(
  folder: string,
  { stored, findings }: Inspection,
  resources: Resources,
  job: Job,
): Promise<void> {
  const derivation = await derivationOf(stored.schema)
  const space = fileSpaceOf(folder, stored)
  const unnamed = findings.some(({ kind }) => kind === 'manifest') ? unnamedFiles(folder, stored) : []
  const replacements = new Map<TableEntry, TableEntry[]>()
  const mendedPages = new Map<AttachmentEntry, AttachmentEntry[]>()
  const mendedSources = new Map<Damage, MendedPages>()

  async function salvage(entry: TableEntry): Promise<Mending> {
    const input = { space, entry, stop: job.stop }
    const { tables, lostKeys } = await resources.pool.run(salvageTask, input, expandedBytes(entry) < SMALL_TASK_BYTES)
    for (const { file } of tables) await syncFile(pathOf(folder, file, 'table'))
    replacements.set(entry, tables)
    return tableOutcome(stored, entry, tables, lostKeys)
  }

  /** Damaged pages are left empty. Pages that no class owns are derived from the rows, and are all dropped. */
  async function salvagePages(entry: AttachmentEntry, damage: Damage): Promise<Mending> {
    const damaged = new Attachment(folder, entry)
    const isSound = entry.pageEnds.map((_, page) => !problemWith(() => damaged.readPage(page)))
    if (entry.name === derivation?.source) {
      const mended = derivation.mend(damaged, isSound, stored.schema)
      const copy = { ...entry, file: takeFileNumber(space), summary: mended.summary }
      mendedPages.set(entry, [await writeCopy(folder, copy, mended.pages)])
      mendedSources.set(damage, mended)
      // The regions are named once the names have been mended too.
      return {}
    }
    function* pages(): Generator<Uint8Array> {
      for (const [page, sound] of isSound.entries()) yield sound ? damaged.readPage(page) : new Uint8Array()
    }
    const kept = entry.owners.length > 0 && isSound.includes(true)
    mendedPages.set(entry, kept ? [await writeCopy(folder, { ...entry, file: takeFileNumber(space) }, pages())] : [])
    return pagesOutcome(stored, entry, kept)
  }

  async function mend(finding: Finding): Promise<Mending> {
    switch (finding.kind) {
      case 'table':
        return isDerived(finding) ? DERIVED_AGAIN : salvage(finding.entry)
      case 'model':
        await replaceFile(finding.damage.file, withTable(folder, finding.entry, modelBytes))
        return { lost: false, outcome: 'fitted again from its table' }
      case 'copy':
        return { lost: false, outcome: 'written again' }
      case 'manifest':
        return manifestOutcome(unnamed)
      case 'journal':
        return { lost: true, outcome: JOURNAL_LOSS }
      case 'pages':
        return salvagePages(finding.entry, finding.damage)
    }
  }

  const outcomes = await mapStage(job, 'repairing', findings, 1, mend)
  const mended = {
    ...stored,
    nextFile: space.nextFile[0],
    runs: stored.runs
      .map((run) => ({ ...run, tables: run.tables.flatMap((entry) => replacements.get(entry) ?? entry) }))
      .filter(({ tables }) => tables.length > 0),
    attachments: stored.attachments.flatMap((entry) => mendedPages.get(entry) ?? entry),
  }

  /** Nothing is lost before this. From then on, even a failure must say what may be. */
  function beginPublishing(): void {
    findings.forEach(({ damage }, place) => Object.assign(damage, outcomes[place]))
    unnamed.forEach(setAside)
  }

  const derivesAgain = mendedSources.size > 0 || findings.some(isDerived)
  if (derivesAgain) {
    await publishDerived(space, mended, job, async (snapshot, ingest) => {
      await derivation!.derive(snapshot, ingest, resources, job)
      for (const [damage, pages] of mendedSources) Object.assign(damage, regionsOutcome(pages.lostIn(snapshot)))
      beginPublishing()
    })
  } else {
    beginPublishing()
    await writeManifest(folder, mended)
  }
  for (const { kind, damage } of findings) if (kind === 'table' || kind === 'pages') setAside(damage.file)
  for (const { file, keyspace } of tablesIn(stored)) if (derivesAgain && keyspace > 0) removeTableFiles(folder, file)
  for (const { file } of replacements.keys()) removeGarbage(pathOf(folder, file, 'model'))
  const journal = findings.find((finding) => finding.kind === 'journal')
  if (journal) await cutJournals(folder, journal.damage.file, journal.cut)
}

const JOURNAL_LOSS = 'the writes from there on are lost, so the keys that they changed have their older values'

const DERIVED_AGAIN: Mending = { lost: false, outcome: 'its rows were made again from the stored sequence' }

function isDerived(finding: Finding): boolean {
  return finding.kind === 'table' && finding.entry.keyspace > 0
}

function regionsOutcome(lostRegions: LostRegion[]): Mending {
  if (lostRegions.length === 0) return { lost: false, outcome: 'written again; the damage was in a removed class' }
  const bases = lostRegions.reduce((sum, { start, end }) => sum + end - start, 0)
  const names = [...new Set(lostRegions.map((region) => region.class))].join(', ')
  return {
    lost: true,
    lostRegions,
    outcome: `${bases} bases of ${names} are lost, with their k-mers; load those classes again`,
  }
}

function tableOutcome({ runs }: Stored, entry: TableEntry, tables: TableEntry[], lostKeys: KeySpan[]): Mending {
  const lostRows = tables.reduce((rest, { rows }) => rest - rows, entry.rows)
  if (lostRows === 0) return { lost: false, outcome: 'written again with all its rows' }
  const age = runs.findIndex((run) => run.tables.includes(entry))
  const spans = lostKeys.map(({ first, last }) => spanning(first, last))
  // A write may have hidden derived rows of any age, and their tables' keys do not say which.
  const hidOlderRows = runs.some((run, place) =>
    run.tables.some(
      ({ keyspace, firstKey, lastKey }) =>
        keyspace > 0 || (place < age && spans.some((span) => overlaps(span, firstKey, lastKey))),
    ),
  )
  const older = hidOlderRows ? '; older values that they replaced or deleted are visible again' : ''
  return { lost: true, lostKeys, outcome: `${lostRows} of its ${entry.rows} rows are lost${older}` }
}

function pagesOutcome({ classes }: Stored, { name, owners }: AttachmentEntry, someKept: boolean): Mending {
  const names = classes.filter(({ id }) => owners.includes(id)).map((entry) => entry.name)
  if (names.length === 0) return { lost: false, outcome: `dropped; its ${name} are built again from the rows` }
  return {
    lost: true,
    outcome: `${someKept ? 'some of the' : 'the'} ${name} of ${names.join(', ')} are lost; load those classes again`,
  }
}

function manifestOutcome(unnamed: string[]): Mending {
  if (unnamed.length === 0) return { lost: false, outcome: 'restored from its copy' }
  const doubt = `which does not name ${unnamed.length} of the files, so newer writes may have given way to older values`
  return { lost: true, outcome: `restored from its copy, ${doubt}` }
}

/** What a stale copy of the manifest would have the next writer take for leftovers. */
function unnamedFiles(folder: string, stored: Stored): string[] {
  const named = new Set(filesIn(stored))
  return disk.list(folder)!.flatMap((name) => {
    const file = parseName(name)
    return (file?.kind === 'table' || file?.kind === 'pages') && !named.has(file.number) ? join(folder, name) : []
  })
}

/** Ends the journals at the damage. Applying what follows would give a state that the store was never in. */
async function cutJournals(folder: string, damaged: string, { file, soundBytes }: JournalDamage): Promise<void> {
  const paths = journalsIn(folder).map((first) => pathOf(folder, first, 'journal'))
  paths.slice(paths.indexOf(damaged) + 1).forEach(setAside)
  await disk.syncFolder(folder)
  const bytes = disk.readFile(file)!
  disk.remove(asideOf(damaged))
  writeFile(asideOf(damaged), bytes)
  await replaceFile(file, bytes.subarray(0, soundBytes))
  await disk.syncFolder(damaged)
}

function setAside(path: string): void {
  if (disk.size(path) === undefined) return
  disk.remove(asideOf(path))
  disk.rename(path, asideOf(path))
}
