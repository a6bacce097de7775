// The entry point of every worker thread.
import { loadTask } from './task.js'

export interface Call {
  module: string
  /** Without one, the module is only loaded. */
  name?: string
  input?: unknown
}

/** Errors travel as data, because structured cloning drops their `code`. */
export type Outcome = { output: unknown } | { error: Error; code: unknown; causeCode: unknown }

export default async function call({ module, name, input }: Call): Promise<Outcome> {
  try {
    if (name === undefined) return await import(module).then(() => ({ output: undefined }))
    const run = await loadTask(module, name)
    return { output: await run(input as never) }
  } catch (thrown) {
    const error = thrown as NodeJS.ErrnoException
    return { error, code: error.code, causeCode: (error.cause as NodeJS.ErrnoException | undefined)?.code }
  }
}
