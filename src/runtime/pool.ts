import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import type { Piscina } from 'piscina'
import { aborted, wholeNumber } from '../errors.js'
import type { Job } from './job.js'
import { ignore } from './serial.js'
import type { SetupTask, Task } from './task.js'
import { turnIfDue } from './turns.js'
import type { Call, Reply } from './worker.js'

export const MAX_THREADS = 1024
/** Long enough that a steady writer's flushes find their worker still there. */
const IDLE_MILLISECONDS = 10_000

/** Work on fewer bytes than this takes a few milliseconds, and is not worth a thread. */
export const SMALL_TASK_BYTES = 1 << 18

/** Runs one piece of a job: in a worker, or here if it is `small`. */
export type BoundTask<Input, Output> = (input: Input, small?: boolean) => Promise<Output>

/** Worker threads, started on first use. With no threads, tasks run on the calling one. */
export class Pool {
  readonly threads: number
  private readonly niceness: number
  private workers: Promise<Piscina<Call, Reply>> | undefined
  private bindings = 0
  private readonly waiting = new Set<(error: unknown) => void>()

  /** By default there is a thread for each core. Those with more `niceness` give way to the application's own. */
  constructor(threads = availableParallelism(), niceness = 0) {
    this.niceness = niceness
    this.threads = wholeNumber('threads', threads, 0, MAX_THREADS)
  }

  /** How many tasks can make progress at once. */
  get width(): number {
    return Math.max(1, this.threads)
  }

  get hasStarted(): boolean {
    return this.workers !== undefined
  }

  /** Runs a task in a worker, or here if it is `small`: starting a worker takes some 40 ms. */
  async run<Input, Output>({ module, run }: Task<Input, Output>, input: Input, small = false): Promise<Output> {
    if (!small && this.threads > 0) return outputOf(await this.send({ module, name: run.name, input }))
    await turnIfDue()
    return run(input)
  }

  /**
   * For a job of many pieces. Each thread that takes part runs the task once, on `setup`, and gives its pieces to the
   * function that this returns. Whatever that holds is dropped after the job.
   */
  bind<Setup, Input, Output>(task: SetupTask<Setup, Input, Output>, setup: Setup, job: Job): BoundTask<Input, Output> {
    const call = { module: task.module, name: task.run.name, binding: { id: ++this.bindings, stop: job.stop } }
    let here: ReturnType<typeof task.run> | undefined
    let sent = 0
    return async (input, small = false) => {
      if (small || this.threads === 0) {
        const work = await (here ??= task.run(setup))
        await turnIfDue()
        return work(input)
      }
      // The setup is too large to go with every piece. The first pieces are likely to find new threads.
      const reply = sent++ < this.threads ? 'needs setup' : await this.send({ ...call, input })
      return outputOf(reply === 'needs setup' ? await this.send({ ...call, input, setup }) : reply)
    }
  }

  /** Starts workers and has them load a task's code. Any failure will show again when the task is run. */
  prepare({ module }: Task<never, unknown>, workers = 1): void {
    for (let i = 0; i < Math.min(workers, this.threads); i++) this.send({ module }).catch(ignore)
  }

  private async send(call: Call): Promise<Reply> {
    const workers = await (this.workers ??= this.start())
    return new Promise((resolve, reject) => {
      this.waiting.add(reject)
      void workers
        .run({ ...call, niceness: this.niceness })
        .then(resolve, reject)
        .finally(() => this.waiting.delete(reject))
    })
  }

  private async start(): Promise<Piscina<Call, Reply>> {
    const { Piscina } = await import('piscina')
    const workers = new Piscina<Call, Reply>({
      filename: createRequire(import.meta.url).resolve('./worker.js'),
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

function outputOf<Output>(reply: Reply): Output {
  if (reply === 'needs setup') throw new Error('a worker was sent no setup')
  if ('output' in reply) return reply.output as Output
  const { error, code, causeCode } = reply
  if (causeCode) Object.assign(error.cause as object, { code: causeCode })
  throw code === 'LEVEL_ABORTED' ? aborted() : Object.assign(error, { code })
}
