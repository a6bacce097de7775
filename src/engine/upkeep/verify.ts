import { resolve } from 'node:path'
import { checkLocation } from '../../errors.js'
import { type Job, type JobOptions, withJob } from '../../runtime/job.js'
import { MemoryBudget } from '../../runtime/memory-budget.js'
import { Pool } from '../../runtime/pool.js'
import { withLock, withRecoveryLock } from '../fs/lock.js'
import type { Resources } from './derived.js'
import { inspect, readManifests } from './inspect.js'
import { damageFound, type VerifyReport } from './report.js'

export interface VerifyOptions extends JobOptions {
  /** Keep what is sound, and drop what is not. Default: false. */
  repair?: boolean
  /** Default: all cores. */
  threads?: number
  /** Bytes for a repair that indexes stored sequence again. Default: as for opening the store. */
  memory?: number
}

/** Checks the store in a folder, which need not be fit to open. Damage rejects, unless it is repaired. */
export async function verify(location: string, options: VerifyOptions, memory: number): Promise<VerifyReport> {
  const folder = resolve(checkLocation(location))
  const pool = new Pool(options.threads)
  return withJob(options, async (job) => {
    if (options.repair) return verifyAndRepair(folder, { pool, memory: new MemoryBudget(memory) }, job)
    const { report } = await inspect(folder, pool, job)
    if (report.damage.length > 0) throw damageFound(report)
    return report
  }).finally(() => pool.close())
}

async function verifyAndRepair(folder: string, resources: Resources, job: Job): Promise<VerifyReport> {
  const { repair } = await import('./repair.js')
  // Locking writes to the folder, so anything but a store is refused first.
  readManifests(folder)
  return withRecoveryLock(folder, () =>
    withLock(folder, async () => {
      const inspection = await inspect(folder, resources.pool, job)
      const { report } = inspection
      if (report.damage.length === 0) return report
      await repair(folder, inspection, resources, job).catch((error: Error) => {
        throw Object.assign(error, { report })
      })
      return report
    }),
  )
}
