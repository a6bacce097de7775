import type { Piscina } from 'piscina'
import { aborted } from '../errors.js'
import { ignore } from './serial.js'
import type { Task } from './task.js'
import type { Call, Outcome } from './worker.js'

const IDLE_MILLISECONDS = 10_000

/** Work on fewer bytes than this takes a few milliseconds, and is not worth a thread. */
export const SMALL_TASK_BYTES = 1 << 18

/** What a thread needs for heavy work, such as writing a table. */
const THREAD_BYTES = 128 << 20

/** How many of `threads` can do such work at once within `memory`. */
export function widthWithin(memory: number, threads: number): number {
  return Math.max(1, Math.min(threads, Math.floor(memory / THREAD_BYTES)))
}

/** Worker threads, started on first use. With no threads, tasks run on the calling one. */
export class Pool {
  readonly threads: number
  private readonly niceness: number
  private workers: Promise<Piscina<Call, Outcome>> | undefined
  private readonly waiting = new Set<(error: unknown) => void>()

  /** Workers with more `niceness` give way to the application's own thread. */
  constructor(threads: number, niceness = 0) {
    this.niceness = niceness
    this.threads = threads
  }

  /** How many tasks can make progress at once. */
  get width(): number {
    return Math.max(1, this.threads)
  }

  /** Runs a task in a worker, or here if it is `small`: starting a worker takes some 30 ms. */
  async run<Input, Output>({ module, run }: Task<Input, Output>, input: Input, small = false): Promise<Output> {
    if (small || this.threads === 0) return run(input)
    const workers = await (this.workers ??= this.start())
    const outcome = await new Promise<Outcome>((resolve, reject) => {
      this.waiting.add(reject)
      void workers
        .run({ module, name: run.name, input, niceness: this.niceness })
        .then(resolve, reject)
        .finally(() => this.waiting.delete(reject))
    })
    if ('output' in outcome) return outcome.output as Output
    const { cause } = outcome.error
    if (outcome.causeCode) Object.assign(cause as object, { code: outcome.causeCode })
    throw outcome.code === 'LEVEL_ABORTED' ? aborted() : Object.assign(outcome.error, { code: outcome.code })
  }

  /** Starts a worker and has it load a task's code. Any failure will show again when the task is run. */
  prepare({ module }: Task<never, unknown>): void {
    if (this.threads > 0) (this.workers ??= this.start()).then((workers) => workers.run({ module })).catch(ignore)
  }

  private async start(): Promise<Piscina<Call, Outcome>> {
    const { Piscina } = await import('piscina')
    const workers = new Piscina<Call, Outcome>({
      filename: new URL('worker.js', import.meta.url).href,
      minThreads: 0,
      maxThreads: this.threads,
      idleTimeout: IDLE_MILLISECONDS,
      recordTiming: false,
      // Flags such as --input-type and --eval describe the main script, and stop a worker from starting.
      execArgv: [],
    })
    // A worker that fails to start would otherwise leave its tasks queued for ever.
    workers.on('error', (error) => this.waiting.forEach((reject) => reject(error)))
    return workers
  }

  /** Stops the threads. Callers first await their tasks. */
  async close(): Promise<void> {
    const workers = this.workers
    this.workers = undefined
    await (await workers)?.destroy()
  }
}

/**
 * Calls `work` for each item, `width` at a time, and returns the results in order. After a failure it starts no more
 * and waits for those running, so that the caller can clean up after all of them.
 */
export async function mapConcurrently<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  width: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = []
  for await (const result of inOrder(items, width, work, Infinity)) results.push(result)
  return results
}

/** As `mapConcurrently`, but yields results as they fall due, and works at most `ahead` items ahead of the consumer. */
export async function* inOrder<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  width: number,
  work: (item: Item) => Promise<Result>,
  ahead = width,
): AsyncGenerator<Result> {
  const due: Promise<Result>[] = []
  const running = new Set<Promise<unknown>>()
  let failed = false
  try {
    for await (const item of items) {
      if (failed) break
      const result = work(item)
      const settled: Promise<unknown> = result.catch(() => (failed = true)).finally(() => running.delete(settled))
      running.add(settled)
      due.push(result)
      if (due.length >= ahead) yield await due.shift()!
      if (running.size >= width) await Promise.race(running)
      if (failed) break
    }
    for (const result of due) yield await result
  } finally {
    await Promise.all(running)
  }
}
