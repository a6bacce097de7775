import { once } from 'node:events'
import { aborted } from '../errors.js'
import type { Job, JobOptions } from '../runtime/job.js'
import { ignore } from '../runtime/serial.js'
import type { Snapshot } from './read/snapshot.js'
import type { Store } from './store.js'

/**
 * Streams what `produce` makes from a snapshot of all earlier writes. The consumer sets the pace and may never come back,
 * so closing the store ends the producer rather than waiting for it.
 */
export async function* streamOf<T>(
  store: Store,
  options: JobOptions,
  produce: (snapshot: Snapshot, job: Job) => AsyncGenerator<T> | Generator<T>,
): AsyncGenerator<T> {
  const finished = new AbortController()
  let producing!: Promise<void>
  const { items, signal } = await new Promise<{ items: ReturnType<typeof produce>; signal: AbortSignal }>(
    (resolve, reject) => {
      producing = store.job(options, (job) =>
        store.withFlushed(async (snapshot) => {
          const { signal } = job
          const items = produce(snapshot, job)
          const ended = AbortSignal.any([signal, finished.signal])
          resolve({ items, signal })
          if (!ended.aborted) await once(ended, 'abort')
          await items.return(undefined)
        }),
      )
      producing.catch(reject)
    },
  )
  try {
    for await (const item of items) yield item
    if (signal.aborted) throw aborted()
  } finally {
    finished.abort()
    await producing.catch(ignore)
  }
}
