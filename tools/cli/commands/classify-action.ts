import type { ClassifyFilesOptions } from '../../../src/index.js'
import { runPrintingJob } from '../job.js'
import type { ResourceFlags } from '../options.js'
import { print } from '../output.js'
import { withKmers } from './genome-reports.js'

export type ClassifyFlags = ResourceFlags & ClassifyFilesOptions

export async function classify(location: string, files: string[], flags: ClassifyFlags): Promise<void> {
  await withKmers(location, flags, (db) =>
    runPrintingJob((job, onWarning) => db.classifyFiles(files, { ...flags, ...job, onWarning, onLines: print })),
  )
}
