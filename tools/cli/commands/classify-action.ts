import { type ClassifyFilesOptions, KmerLevel, type Taxon, type TaxonomyOptions } from '../../../src/index.js'
import { runJob, runPrintingJob } from '../job.js'
import { withStore } from '../open.js'
import type { ResourceFlags } from '../options.js'
import { print } from '../output.js'
import { withKmers } from './genome-reports.js'

export type ClassifyFlags = ResourceFlags & ClassifyFilesOptions

export async function classify(location: string, files: string[], flags: ClassifyFlags): Promise<void> {
  await withKmers(location, flags, (db) =>
    runPrintingJob((job, onWarning) => db.classifyFiles(files, { ...flags, ...job, onWarning, onLines: print })),
  )
}

export async function taxonomy(location: string, file: string | undefined, { ncbi }: TaxonomyOptions): Promise<void> {
  if (file === undefined) {
    if (ncbi !== undefined) throw new Error('--ncbi needs a file that gives each class a taxid')
    return withKmers(location, {}, (db) => print(linesOf(db.taxonomy(), 0).join('')))
  }
  await withStore(
    location,
    'write',
    (access) => new KmerLevel(location, access),
    (db) => runJob((job, onWarning) => db.setTaxonomy(file, { ncbi, ...job, onWarning })),
  )
}

/** Taxid, rank, indented name and classes. */
function linesOf({ taxid, rank, name, classes, children }: Taxon, depth: number): string[] {
  const line = `${taxid}\t${rank || '-'}\t${'  '.repeat(depth)}${name}\t${classes.join() || '-'}\n`
  return [line, ...children.flatMap((child) => linesOf(child, depth + 1))]
}
