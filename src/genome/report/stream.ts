import { once } from 'node:events'
import { ignore } from '../../engine/serial.js'
import type { Store } from '../../engine/store.js'
import type { JobOptions } from '../../engine/task.js'
import type { View } from '../../engine/view.js'
import { aborted } from '../../errors.js'

/**
 * Streams what `produce` makes from a view of all earlier writes. The consumer sets the pace and may never come back,
 * so closing the store ends the producer rather than waiting for it.
 */
export async function* streamOf<T>(
  store: Store,
  options: JobOptions,
  produce: (view: View, signal: AbortSignal) => AsyncGenerator<T> | Generator<T>,
): AsyncGenerator<T> {
  const finished = new AbortController()
  let job!: Promise<void>
  const { items, signal } = await new Promise<{ items: ReturnType<typeof produce>; signal: AbortSignal }>(
    (resolve, reject) => {
      job = store.job(options, ({ signal }) =>
        store.withTables(async (view) => {
          const items = produce(view, signal)
          const ended = AbortSignal.any([signal, finished.signal])
          resolve({ items, signal })
          if (!ended.aborted) await once(ended, 'abort')
          await items.return(undefined)
        }),
      )
      job.catch(reject)
    },
  )
  try {
    for await (const item of items) yield item
    if (signal.aborted) throw aborted()
  } finally {
    finished.abort()
    await job.catch(ignore)
  }
}
