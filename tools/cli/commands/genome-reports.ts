import { KmerLevel } from '../../../src/genome/kmer-level.js'
import type { DumpOptions } from '../../../src/genome/report/dump.js'
import type { QueryOptions, QuerySource } from '../../../src/genome/report/query.js'
import type { SpectrumOptions } from '../../../src/genome/report/spectrum.js'
import { runJob, runPrintingJob } from '../job.js'
import { withStore } from '../open.js'
import type { ResourceFlags } from '../options.js'
import { print, printAll, save } from '../output.js'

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
  const sources: QuerySource[] = (flags.sequence ?? []).map((sequences) => ({ sequences }))
  if (kmers.length > 0) sources.push({ kmers: listsOf(kmers) })
  if (sources.length === 0) throw new Error('query needs k-mers, - for stdin, or -s FILE')
  await withKmers(location, flags, async (db) => {
    for (const source of sources) {
      const answer = (job = {}): Promise<void> => printAll(db.query(source, { ...flags, ...job, reuseChunks: true }))
      await ('sequences' in source ? runPrintingJob(answer) : answer())
    }
  })
}

async function* listsOf(kmers: string[]): AsyncGenerator<string[]> {
  const dash = kmers.indexOf('-')
  yield dash < 0 ? kmers : kmers.slice(0, dash)
  if (dash < 0) return
  yield* (await import('../../../src/genome/reader/kmer-lists.js')).readKmerLists('-')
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
  const spectrum = await withKmers(location, flags, (db) => runJob((job) => db.histo({ ...flags, ...job })))
  if (flags.plot !== undefined) {
    const { plotSpectrum } = await import('../../../src/genome/report/spectrum.js')
    await save(flags.plot, await plotSpectrum(spectrum))
  }
  await print(spectrum.map(([count, kmers]) => `${count} ${kmers}\n`).join(''))
}
