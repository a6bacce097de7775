import { LearnedLevel } from '../../../src/engine/learned-level.js'
import { readManifest } from '../../../src/engine/manifest.js'
import type { Retraining, RetrainOptions } from '../../../src/engine/retrain.js'
import type { StoreOptions } from '../../../src/engine/store.js'
import { runJob } from '../job.js'
import { print, warn } from '../output.js'

export type RetrainFlags = RetrainOptions & { json?: boolean; threads?: number }
type Report = Pick<Retraining, 'device' | 'before' | 'after' | 'adopted'> & { backend: string }

export async function retrain(location: string, { json, threads, ...options }: RetrainFlags): Promise<void> {
  const train = readManifest(location)?.schema.layer === 'topics' ? retrainTopics : retrainTables
  const report = await train(location, { threads, createIfMissing: false }, options)
  if (json) return print(`${JSON.stringify(report)}\n`)
  const { backend, device, before, after, adopted } = report
  const fields = { backend, device, before: before.toFixed(4), after: after.toFixed(4), adopted }
  for (const [name, value] of Object.entries(fields)) await print(`${name}\t${value}\n`)
}

async function retrainTables(location: string, opening: StoreOptions, options: RetrainOptions): Promise<Report> {
  // libtensorflow would otherwise greet the user on stderr. Only the main thread can set what it reads.
  process.env.TF_CPP_MIN_LOG_LEVEL ??= '2'
  const db = new LearnedLevel(location, opening)
  await db.open()
  const report = await runJob((job) => db.retrain({ ...options, ...job })).finally(() => db.close())
  const { trained, diverged } = report.tables
  if (diverged > 0) warn(`training diverged for ${diverged} of ${trained} tables, which keep their models`)
  return report
}

async function retrainTopics(location: string, opening: StoreOptions, options: RetrainOptions): Promise<Report> {
  for (const name of Object.keys(options)) warn(`--${name} does not apply to a store of topics`)
  const { Topics } = await import('../../../src/topics/topics.js')
  const topics = new Topics(location, opening)
  return runJob((job) => topics.retrain(job)).finally(() => topics.close())
}
