import { aborted } from '../errors.js'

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
  let interrupt: ((error: Error) => void) | undefined
  const onAbort = (): void => interrupt?.(aborted())
  // A race against one lasting promise would leave a reaction on it for each item.
  const unlessAborted = <Result>(start: () => Result | Promise<Result>): Promise<Result> =>
    new Promise((resolve, reject) => {
      interrupt = reject
      Promise.resolve(start()).then(resolve, reject)
    })

  signal.addEventListener('abort', onAbort)
  let exhausted = false
  try {
    while (!signal.aborted) {
      const { done, value } = await unlessAborted(() => items.next())
      exhausted = done === true
      if (exhausted) return
      yield value
    }
    throw aborted()
  } finally {
    // Whatever ended the reading is the cause to report, not a failure to tidy up after it.
    const ending = exhausted ? undefined : unlessAborted(() => items.return?.()).catch(() => {})
    if (!signal.aborted) await ending
    signal.removeEventListener('abort', onAbort)
  }
}

function iteratorOf<T>(source: Iterable<T> | AsyncIterable<T>): AsyncIterator<T> {
  if (Symbol.asyncIterator in Object(source)) return (source as AsyncIterable<T>)[Symbol.asyncIterator]()
  // As in `for await`, an item that is a promise is waited for.
  return (async function* () {
    yield* source
  })()
}
