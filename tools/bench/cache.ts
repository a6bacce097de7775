// Everything that the benchmarks download, build or save lives in one folder outside git.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

export const repository = fileURLToPath(new URL('../../../', import.meta.url))
export const cacheFolder = resolve(process.env.LEARNED_LEVEL_BENCH ?? join(repository, '.bench'))

let scratchFolder: string | undefined
let scratchPaths = 0

/** A path that does not exist yet, in a folder that is removed when the process ends. */
export function scratch(name: string): string {
  if (scratchFolder === undefined) {
    mkdirSync(cacheFolder, { recursive: true })
    const folder = (scratchFolder = mkdtempSync(join(cacheFolder, 'scratch-')))
    process.on('exit', () => remove(folder))
  }
  return join(scratchFolder, `${++scratchPaths}-${name}`)
}

export function remove(...paths: string[]): void {
  for (const path of paths) rmSync(path, { recursive: true, force: true })
}

/** A file or folder that is made once and kept. Never cache what the product writes: it changes with the code. */
export async function cached(name: string, make: (path: string) => unknown): Promise<string> {
  const path = join(cacheFolder, name)
  if (!existsSync(path)) {
    const unfinished = scratch(name)
    await make(unfinished)
    renameSync(unfinished, path)
  }
  return path
}

/** Puts off a fixture until a row needs it, so that picking rows also skips the others' preparation. */
export function lazy<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined
  return () => (made ??= make())
}
