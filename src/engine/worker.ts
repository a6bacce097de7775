// The entry point of every worker thread.
export interface Call {
  module: string
  name: string
  input: unknown
}

/** Errors travel as data, because structured cloning drops their `code`. */
export type Outcome = { output: unknown } | { error: Error; code: unknown; causeCode: unknown }

export default async function call({ module, name, input }: Call): Promise<Outcome> {
  try {
    const exports = (await import(module)) as Record<string, (input: unknown) => unknown>
    return { output: await exports[name](input) }
  } catch (thrown) {
    const error = thrown as NodeJS.ErrnoException
    return { error, code: error.code, causeCode: (error.cause as NodeJS.ErrnoException | undefined)?.code }
  }
}
