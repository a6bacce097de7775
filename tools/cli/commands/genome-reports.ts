import {
  type DumpOptions,
  KmerLevel,
  plotSpectrum,
  type QueryOptions,
  type QuerySource,
  readKmers,
  type SpectrumOptions,
} from '../../../src/index.js'
import { runJob, runPrintingJob } from '../job.js'
import { withStore } from '../open.js'
import type { ResourceFlags } from '../options.js'
import { print, printAll, saverFor } from '../output.js'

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
      const lists = kmers.length > 0 ? listsOf(kmers, { signal: job.signal, onWarning }) : undefined
      const source = { sequences, kmers: lists } as QuerySource
      return printAll(db.query(source, { ...flags, ...job, onWarning, reuseChunks: true }))
    }),
  )
}

async function* listsOf(kmers: string[], options: QueryOptions): AsyncGenerator<string[]> {
  const dash = kmers.indexOf('-')
  yield dash < 0 ? kmers : kmers.slice(0, dash)
  if (dash < 0) return
  yield* readKmers('-', options)
  yield kmers.slice(dash + 1)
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
