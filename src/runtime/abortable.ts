import { aborted } from '../errors.js'

/** Waits for one thing after another, each only until the signal aborts. */
class Waiter {
  private interrupt: ((error: Error) => void) | undefined
  private readonly onAbort = (): void => this.interrupt?.(aborted())

  constructor(private readonly signal: AbortSignal | undefined) {
    signal?.addEventListener('abort', this.onAbort)
  }

  /** A race against one lasting promise would leave a reaction on it for each wait. */
  wait<T>(work: Promise<T> | T): Promise<T> {
    return new Promise((resolve, reject) => {
      this.interrupt = reject
      if (this.signal?.aborted) this.onAbort()
      Promise.resolve(work).then(resolve, reject)
    })
  }

  end(): void {
    this.signal?.removeEventListener('abort', this.onAbort)
  }
}

/** The outcome of `work`, or an error as soon as the signal aborts. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T> | T, signal: AbortSignal | undefined): Promise<T> {
  const waiter = new Waiter(signal)
  return waiter.wait(work).finally(() => waiter.end())
}

/**
 * The items of a source, until the signal aborts: then it throws at once, though the source is waiting. The source is
 * always told to end, but after an abort that is not waited for, since a generator ends only once it has its next item.
 */
export async function* untilAborted<T>(
  source: Iterable<T> | AsyncIterable<T>,
  signal: AbortSignal | undefined,
): AsyncGenerator<T> {
  if (signal === undefined) return yield* source
  const items = iteratorOf(source)
  const waiter = new Waiter(signal)
  let exhausted = false
  try {
    while (!signal.aborted) {
      const { done, value } = await waiter.wait(items.next())
      exhausted = done === true
      if (exhausted) return
      yield value
    }
    throw aborted()
  } finally {
    // Whatever ended the reading is the cause to report, not a failure to tidy up after it.
    if (!exhausted) await waiter.wait(endOf(items)).catch(() => {})
    waiter.end()
  }
}

async function endOf(items: AsyncIterator<unknown>): Promise<void> {
  await items.return?.()
}

function iteratorOf<T>(source: Iterable<T> | AsyncIterable<T>): AsyncIterator<T> {
  if (Symbol.asyncIterator in Object(source)) return (source as AsyncIterable<T>)[Symbol.asyncIterator]()
  // As in `for await`, an item that is a promise is waited for.
  return (async function* () {
    yield* source
  })()
}
