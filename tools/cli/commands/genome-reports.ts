import {
  type DumpOptions,
  type ExtractOptions,
  KmerLevel,
  plotSpectrum,
  type QueryOptions,
  type QuerySource,
  readKmers,
  type SearchOptions,
  type SpectrumOptions,
} from '../../../src/index.js'
import { runJob, runPrintingJob } from '../job.js'
import { withStore } from '../open.js'
import { withStdin } from '../operands.js'
import type { ResourceFlags } from '../options.js'
import { print, printAll, saverFor } from '../output.js'

/** A read set has more names than one string can hold. */
const PRINTED_SEQUENCES = 10_000

export function withKmers<T>(
  location: string,
  { threads, memory }: ResourceFlags,
  use: (db: KmerLevel) => Promise<T>,
): Promise<T> {
  return withStore(location, 'read', (access) => new KmerLevel(location, { ...access, threads, memory }), use)
}

export async function query(
  location: string,
  kmers: string[],
  flags: ResourceFlags & QueryOptions & { sequence?: string[] },
): Promise<void> {
  const { sequence: sequences } = flags
  if (sequences === undefined && kmers.length === 0) throw new Error('query needs k-mers, - for stdin, or -s FILE')
  if (sequences?.includes('-') && kmers.includes('-')) throw new Error('stdin can be read only once')
  await withKmers(location, flags, (db) =>
    runPrintingJob((job, onWarning) => {
      const lists =
        kmers.length > 0 ? withStdin(kmers, () => readKmers('-', { signal: job.signal, onWarning })) : undefined
      const source = { sequences, kmers: lists } as QuerySource
      return printAll(db.query(source, { ...flags, ...job, onWarning, reuseChunks: true }))
    }),
  )
}

export async function search(
  location: string,
  patterns: string[],
  flags: ResourceFlags & SearchOptions & { sequence?: string[] },
): Promise<void> {
  const sources = [...(flags.sequence ?? []).map((file) => ({ file })), ...patterns]
  if (sources.length === 0) throw new Error('search needs patterns, or -s FILE')
  await withKmers(location, flags, (db) =>
    runPrintingJob((job, onWarning) =>
      printAll(db.searchLines(sources, { ...flags, ...job, onWarning, reuseChunks: true })),
    ),
  )
}

export async function extract(
  location: string,
  regions: string[],
  flags: ResourceFlags & ExtractOptions & { bed?: string },
): Promise<void> {
  const { bed } = flags
  if (bed === undefined && regions.length === 0) throw new Error('extract needs regions, or --bed FILE')
  await withKmers(location, flags, (db) =>
    runPrintingJob((job, onWarning) =>
      printAll(db.extract({ regions, bed }, { ...flags, ...job, onWarning, reuseChunks: true })),
    ),
  )
}

/** The first two columns are those of a `.fai` file, and of bedtools' genome file. */
export async function listSequences(location: string, flags: ResourceFlags & { json?: boolean }): Promise<void> {
  const sequences = await withKmers(location, flags, async (db) => db.sequences())
  for (let first = 0; first < sequences.length; first += PRINTED_SEQUENCES) {
    const lines = sequences
      .slice(first, first + PRINTED_SEQUENCES)
      .map((each) => (flags.json ? JSON.stringify(each) : `${each.name}\t${each.length}\t${each.class}`))
    await print(`${lines.join('\n')}\n`)
  }
}

export function dump(location: string, flags: ResourceFlags & DumpOptions): Promise<void> {
  return withKmers(location, flags, (db) =>
    runPrintingJob((job) => printAll(db.dump({ ...flags, ...job, reuseChunks: true }))),
  )
}

export async function histo(
  location: string,
  flags: ResourceFlags & SpectrumOptions & { plot?: string },
): Promise<void> {
  const savePlot = flags.plot === undefined ? undefined : await saverFor(flags.plot, location)
  const spectrum = await withKmers(location, flags, (db) => runJob((job) => db.histo({ ...flags, ...job })))
  await savePlot?.(await plotSpectrum(spectrum))
  await print(spectrum.map(([count, kmers]) => `${count} ${kmers}\n`).join(''))
}
