import { availableParallelism } from 'node:os'
import type { Retraining, RetrainOptions } from '../../../src/index.js'
import { runJob } from '../job.js'
import { holdsTopics, withTopics } from '../open.js'
import { withLevel } from '../open-level.js'
import { print, warn } from '../output.js'

export type RetrainFlags = RetrainOptions & { json?: boolean }
type Report = Pick<Retraining, 'device' | 'before' | 'after' | 'adopted'> & { backend: string; summary?: string }

export async function retrain(location: string, { json, threads, ...options }: RetrainFlags): Promise<void> {
  const train = holdsTopics(location) ? retrainTopics : retrainTables
  const report = await train(location, threads, options)
  if (json) return print(`${JSON.stringify(report)}\n`)
  const { backend, device, before, after, adopted, summary } = report
  const fields = {
    backend,
    device,
    before: before.toFixed(4),
    after: after.toFixed(4),
    adopted,
    ...(summary && { summary }),
  }
  for (const [name, value] of Object.entries(fields)) await print(`${name}\t${value}\n`)
}

async function retrainTables(location: string, threads: number | undefined, options: RetrainOptions): Promise<Report> {
  // libtensorflow would otherwise greet the user on stderr. Only the main thread can set what it reads.
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '2'
  const report = await withLevel(location, 'write', { threads }, (db) =>
    runJob((job) => db.retrain({ ...options, ...job, threads: threads ?? availableParallelism() })),
  )
  const { trained, diverged } = report.tables
  if (diverged > 0) warn(`training diverged for ${diverged} of ${trained} tables, which keep their models`)
  return report
}

async function retrainTopics(location: string, threads: number | undefined, options: RetrainOptions): Promise<Report> {
  for (const name of Object.keys(options)) warn(`--${name} does not apply to a store of topics`)
  return withTopics(location, 'write', { threads }, (topics) => runJob((job) => topics.retrain(job)))
}
