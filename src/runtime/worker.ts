// The entry point of every worker thread.
import { constants, getPriority, setPriority } from 'node:os'
import { isStopped, type StopFlag } from './job.js'
import { loadTask } from './task.js'
import { giveNoTurns } from './turns.js'

export interface Call {
  module: string
  /** Without one, the module is only loaded. */
  name?: string
  input?: unknown
  /** Set by `Pool.bind`, as is `setup` where the thread may not have had it yet. */
  binding?: { id: number; stop: StopFlag }
  setup?: unknown
  /** How much nicer the thread is to be than the one that started it. */
  niceness?: number
}

/** Errors travel as data, because structured cloning drops their `code`. */
export type Reply = { output: unknown } | { error: Error; code: unknown; causeCode: unknown } | 'needs setup'

type Piecework = (input: unknown) => unknown

const bound = new Map<number, { work: Piecework; stop: StopFlag }>()
let hasGivenWay = false

giveNoTurns()

export default async function answer({ module, name, input, binding, setup, niceness }: Call): Promise<Reply> {
  if (niceness && !hasGivenWay) giveWay(niceness)
  for (const [id, { stop }] of bound) if (isStopped(stop)) bound.delete(id)
  try {
    if (name === undefined) return await import(module).then(() => ({ output: undefined }))
    const run = await loadTask(module, name)
    if (binding === undefined) return { output: await run(input as never) }
    if (!bound.has(binding.id)) {
      if (setup === undefined) return 'needs setup'
      bound.set(binding.id, { work: (await run(setup as never)) as Piecework, stop: binding.stop })
    }
    return { output: await bound.get(binding.id)!.work(input) }
  } catch (thrown) {
    const error = thrown as NodeJS.ErrnoException
    return { error, code: error.code, causeCode: (error.cause as NodeJS.ErrnoException | undefined)?.code }
  }
}

/** Piscina's own option takes a resulting niceness of -1 for a failure, and the worker dies of it. */
function giveWay(niceness: number): void {
  hasGivenWay = true
  try {
    setPriority(Math.min(getPriority() + niceness, constants.priority.PRIORITY_LOW))
  } catch {
    // Some sandboxes forbid it, and the work is the same at any priority.
  }
}
