import { type Job, throwIfStopped } from './job.js'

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

/** As `mapConcurrently`, for a stage of a job. It reports progress as each item starts, and stops when the job does. */
export function mapStage<Item, Result>(
  job: Job,
  stage: string,
  items: readonly Item[],
  width: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  let done = 0
  return mapConcurrently(items, width, async (item) => {
    throwIfStopped(job.stop)
    job.onProgress?.({ stage, done: done++, total: items.length })
    return work(item)
  })
}
