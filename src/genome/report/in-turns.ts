import { type Snapshot, type Store, streamOf } from '../../engine/index.js'
import { type Job, type JobOptions, throwIfStopped } from '../../runtime/job.js'
import { turnIfDue } from '../../runtime/turns.js'

/** What a producer yields when it has worked for a while, and has no text to show for it. */
export const NO_TEXT = new Uint8Array(0)

/** As `streamOf`, for work on the calling thread: the event loop may have a turn after each item. Empty ones are dropped. */
export function streamInTurns<Item extends { length: number }>(
  store: Store,
  options: JobOptions,
  produce: (snapshot: Snapshot, job: Job) => AsyncIterable<Item> | Iterable<Item>,
): AsyncGenerator<Item> {
  return streamOf(store, options, async function* (snapshot, job) {
    for await (const item of produce(snapshot, job)) {
      if (item.length > 0) yield item
      await turnIfDue()
      throwIfStopped(job.stop)
    }
  })
}
