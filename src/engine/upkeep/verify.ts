import { resolve } from 'node:path'
import { checkLocation } from '../../errors.js'
import { type Job, type JobOptions, withJob } from '../../runtime/job.js'
import { Pool } from '../../runtime/pool.js'
import { withLock, withRecoveryLock } from '../fs/lock.js'
import { inspect, readManifests } from './inspect.js'
import { damageFound, type VerifyReport } from './report.js'

export interface VerifyOptions extends JobOptions {
  /** Keep what is sound, and drop what is not. Default: false. */
  repair?: boolean
  /** Default: all cores. */
  threads?: number
}

/** Checks the store in a folder, which need not be fit to open. Damage rejects, unless it is repaired. */
export async function verify(location: string, options: VerifyOptions): Promise<VerifyReport> {
  const folder = resolve(checkLocation(location))
  const pool = new Pool(options.threads)
  return withJob(options, async (job) => {
    if (options.repair) return verifyAndRepair(folder, pool, job)
    const { report } = await inspect(folder, pool, job)
    if (report.damage.length > 0) throw damageFound(report)
    return report
  }).finally(() => pool.close())
}

async function verifyAndRepair(folder: string, pool: Pool, job: Job): Promise<VerifyReport> {
  const { repair } = await import('./repair.js')
  // Locking writes to the folder, so anything but a store is refused first.
  readManifests(folder)
  return withRecoveryLock(folder, () =>
    withLock(folder, async () => {
      const inspection = await inspect(folder, pool, job)
      const { report } = inspection
      if (report.damage.length === 0) return report
      await repair(folder, inspection, pool, job).catch((error: Error) => {
        throw Object.assign(error, { report })
      })
      return report
    }),
  )
}
