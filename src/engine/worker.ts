// The entry point of every worker thread.
import { constants, getPriority, setPriority } from 'node:os'
import { loadTask } from './task.js'

export interface Call {
  module: string
  /** Without one, the module is only loaded. */
  name?: string
  input?: unknown
  /** How much nicer the thread is to be than the one that started it. */
  niceness?: number
}

/** Errors travel as data, because structured cloning drops their `code`. */
export type Outcome = { output: unknown } | { error: Error; code: unknown; causeCode: unknown }

let hasGivenWay = false

export default async function call({ module, name, input, niceness }: Call): Promise<Outcome> {
  if (niceness && !hasGivenWay) giveWay(niceness)
  try {
    if (name === undefined) return await import(module).then(() => ({ output: undefined }))
    const run = await loadTask(module, name)
    return { output: await run(input as never) }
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
