import { totalmem } from 'node:os'
import type { Job } from './job.js'

/** What a thread needs for heavy work, such as writing a table. */
const HEAVY_THREAD_BYTES = 128 << 20
/** A job gets this share of the total however much else is in use, so that it is slowed and never stopped. */
const LEAST_JOB_SHARE = 1 / 4

export interface MemoryRequest {
  /** The most threads that the job can use. */
  threads: number
  /** A thread is left out if it would not have this much. Default: enough to write a table. */
  leastEach?: number
  /** More would be of no use. Default: `leastEach`. */
  mostEach?: number
}

export interface MemoryLease {
  threads: number
  bytesEach: number
}

/** The one account of a store's `memory`. Lasting things take from it, jobs lease from it, and leaves fill the rest. */
export class MemoryBudget {
  /** Is told when a lease has left less for whatever fills the rest. */
  onLease = (): void => {}
  private taken = 0
  private leased = 0

  constructor(readonly total: number) {}

  get free(): number {
    return Math.max(0, this.total - this.taken - this.leased)
  }

  take(bytes: number): void {
    this.taken += bytes
  }

  giveBack(bytes: number): void {
    this.taken -= bytes
  }

  /** Sets memory aside until the job ends. */
  lease(job: Job, { threads, leastEach = HEAVY_THREAD_BYTES, mostEach = leastEach }: MemoryRequest): MemoryLease {
    const fitting = Math.max(1, Math.min(threads, Math.floor((this.total - this.leased) / leastEach)))
    const bytes = Math.floor(Math.min(fitting * mostEach, Math.max(this.free, this.total * LEAST_JOB_SHARE)))
    this.leased += bytes
    job.onEnd(() => (this.leased -= bytes))
    this.onLease()
    return { threads: fitting, bytesEach: bytes / fitting }
  }
}

export function defaultMemory(): number {
  return Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 4)
}
