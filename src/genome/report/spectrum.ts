import { borrowSnapshot, type Snapshot, type Store, type TableSummary } from '../../engine/index.js'
import { wholeNumber } from '../../errors.js'
import { mapConcurrently } from '../../runtime/concurrency.js'
import { type Job, type JobOptions, throwIfStopped } from '../../runtime/job.js'
import { task } from '../../runtime/task.js'
import { type Spectrum, SpectrumCounter, SpectrumNote } from '../index/spectrum-counter.js'
import { type CountingSetup, CountScan } from './count-scan.js'
import { type Criteria, criteriaOf, type KmerFilter } from './criteria.js'
import { packedSpectra } from './packed-spectrum.js'
import { isSmallReport, type KeyPiece, piecesOf, progressAfter } from './pieces.js'
import { kmersIn, scopeOf } from './scope.js'

const ROWS_PER_TASK = 2 << 20

export interface SpectrumOptions extends JobOptions, KmerFilter {
  /** Gather all counts above this in one row, numbered one higher. */
  high?: number
}

export type { Spectrum }

/** As Jellyfish means them. */
export interface Totals {
  /** K-mers that occur once. */
  unique: number
  distinct: number
  /** All occurrences. */
  total: number
  maxCount: number
}

export function spectrum(store: Store, options: SpectrumOptions & Job): Promise<Spectrum> {
  const lastRow = options.high === undefined ? Infinity : wholeNumber('high', options.high, 1) + 1
  return store.withFlushed(async (snapshot) => {
    const criteria = criteriaOf(options, snapshot.classes)
    const counter = new SpectrumCounter()
    const withoutScan = snapshot.derivesRows
      ? await packedSpectra(store, snapshot, criteria, options)
      : notedSpectra(snapshot, criteria)
    const parts = withoutScan ?? (await scanSpectra(store, snapshot, criteria, options))
    for (const part of parts) {
      for (const [count, kmers] of part) {
        if (count >= criteria.lower && count <= criteria.upper) counter.add(Math.min(count, lastRow), kmers)
      }
    }
    return counter.rows()
  })
}

/** The tables' own spectra add up to the store's while each k-mer is in one table, and all its rows count. */
function notedSpectra(snapshot: Snapshot, { required, excluded }: Criteria): Spectrum[] | undefined {
  const { tables, classes } = snapshot
  const isNoted = ({ run, note, classIds }: TableSummary): boolean =>
    run === 0 && note.length > 0 && classIds.every((id) => classes.withId(id))
  if (required.length + excluded.length > 0 || !tables.every(isNoted)) return undefined
  return tables.map(({ note }) => SpectrumNote.read(note))
}

async function scanSpectra(store: Store, snapshot: Snapshot, criteria: Criteria, job: Job): Promise<Spectrum[]> {
  const scope = await scopeOf(store, snapshot, criteria, job)
  const small = isSmallReport(snapshot, ROWS_PER_TASK, kmersIn(snapshot, scope).total)
  const spectrumOf = store.pool.bind(spectrumTask, { handle: snapshot.handle, criteria, scope }, job)
  return mapConcurrently(
    piecesOf(store, snapshot, scope, ROWS_PER_TASK, job),
    store.pool.width,
    async ({ piece, release }) => {
      throwIfStopped(job.stop)
      const part = await spectrumOf(piece, small).finally(release)
      job.onProgress?.(progressAfter('counting', piece))
      return part
    },
  )
}

async function startSpectra({ handle, criteria, scope }: CountingSetup): Promise<(piece: KeyPiece) => Spectrum> {
  const snapshot = await borrowSnapshot(handle)
  const kmers = kmersIn(snapshot, scope)
  return (piece) => {
    const counted = new CountScan(snapshot, kmers, piece, criteria)
    const counter = new SpectrumCounter()
    while (counted.next()) addCounts(counted, counter)
    return counter.rows()
  }
}

const spectrumTask = task(import.meta.url, startSpectra)

function addCounts({ counts, size }: CountScan, counter: SpectrumCounter): void {
  for (let i = 0; i < size; i++) counter.add(counts[i], 1)
}

export function totalsOf(rows: Spectrum): Totals {
  return {
    unique: rows.find(([count]) => count === 1)?.[1] ?? 0,
    distinct: rows.reduce((sum, [, kmers]) => sum + kmers, 0),
    total: rows.reduce((sum, [count, kmers]) => sum + count * kmers, 0),
    maxCount: rows.at(-1)?.[0] ?? 0,
  }
}
