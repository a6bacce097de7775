import { aborted } from '../errors.js'

/** A function that `Pool.run` can call on another thread. Its input and output must survive structured cloning. */
export interface Task<Input, Output> {
  module: string
  run: (input: Input) => Output | Promise<Output>
}

const declared = new Map<string, (input: never) => unknown>()

/** Marks a named function for the pool. `module` is the `import.meta.url` of the file that makes this call on loading. */
export function task<Input, Output>(module: string, run: Task<Input, Output>['run']): Task<Input, Output> {
  declared.set(`${module}#${run.name}`, run)
  return { module, run }
}

/** Finds a task's function on another thread. It cannot go by exports, which bundling renames and drops. */
export async function loadTask(module: string, name: string): Promise<(input: never) => unknown> {
  await import(module)
  return declared.get(`${module}#${name}`)!
}

/** Shared memory through which long tasks are asked to stop. Workers are never terminated in mid-task. */
export type StopFlag = Int32Array

export function throwIfStopped(flag: StopFlag): void {
  if (Atomics.load(flag, 0) !== 0) throw aborted()
}

/** Runs `work` with a flag that is raised when `signal` aborts. */
export async function withStopFlag<T>(signal: AbortSignal, work: (flag: StopFlag) => Promise<T>): Promise<T> {
  const flag = new Int32Array(new SharedArrayBuffer(4))
  const raise = (): void => void Atomics.store(flag, 0, 1)
  if (signal.aborted) throw aborted()
  signal.addEventListener('abort', raise)
  try {
    return await work(flag)
  } finally {
    signal.removeEventListener('abort', raise)
  }
}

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

/** What a job's work is given: its caller's options, with a signal that `close()` aborts too. */
export type Job = JobOptions & { signal: AbortSignal }
