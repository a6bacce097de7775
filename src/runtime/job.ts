import { aborted } from '../errors.js'

export interface Progress {
  /** What is being done, such as "sorting". */
  stage: string
  done: number
  /** Undefined where the size of the work is not known, as for a pipe. */
  total?: number
}

/** What every long call accepts. */
export interface JobOptions {
  signal?: AbortSignal
  onProgress?: (progress: Progress) => void
}

/** Shared memory through which a job's tasks are asked to stop. Workers are never terminated in mid-task. */
export type StopFlag = Int32Array

/** One long call, as its work sees it. */
export interface Job extends JobOptions {
  signal: AbortSignal
  /** Raised when the signal aborts, and when the job ends. */
  stop: StopFlag
  onEnd: (cleanUp: () => void) => void
}

export async function withJob<T>(options: JobOptions, work: (job: Job) => Promise<T>): Promise<T> {
  const { signal = new AbortController().signal, onProgress } = options
  if (signal.aborted) throw aborted()
  const stop = new Int32Array(new SharedArrayBuffer(4))
  const raise = (): void => void Atomics.store(stop, 0, 1)
  const cleanUps = [raise, () => signal.removeEventListener('abort', raise)]
  signal.addEventListener('abort', raise)
  try {
    return await work({ signal, onProgress, stop, onEnd: (cleanUp) => void cleanUps.push(cleanUp) })
  } finally {
    for (const cleanUp of cleanUps) cleanUp()
  }
}

export function isStopped(flag: StopFlag): boolean {
  return Atomics.load(flag, 0) !== 0
}

export function throwIfStopped(flag: StopFlag): void {
  if (isStopped(flag)) throw aborted()
}
