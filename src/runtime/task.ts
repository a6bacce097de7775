/** A function that `Pool.run` can call on another thread. Its input and output must survive structured cloning. */
export interface Task<Input, Output> {
  module: string
  run: (input: Input) => Output | Promise<Output>
}

/** A task that sets a thread up for a job, and returns the function that does each piece of it. See `Pool.bind`. */
export type SetupTask<Setup, Input, Output> = Task<Setup, (input: Input) => Output | Promise<Output>>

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
