import { performance } from 'node:perf_hooks'
import { setImmediate } from 'node:timers'

/** How long a loop of calls that resolve at once may keep timers and I/O waiting. */
const SLICE_MILLISECONDS = 1

let sliceEnd = 0

/** Lets the event loop go round, if it may not have for a while. Undefined if there is no need. */
export function turnIfDue(): Promise<void> | undefined {
  return performance.now() > sliceEnd ? giveTurn() : undefined
}

async function giveTurn(): Promise<void> {
  await new Promise((resolve) => setImmediate(resolve))
  sliceEnd = performance.now() + SLICE_MILLISECONDS
}

/** Past this, waking the thread would be a small part of the wait. */
const AWAKE_MILLISECONDS = 0.3

/** Keeps the event loop going round while it waits, for a moment: a thread that sleeps takes some 30 µs to wake. */
export async function stayingAwake<T>(work: Promise<T>): Promise<T> {
  let end = performance.now() + AWAKE_MILLISECONDS
  const goRound = (): void => {
    if (performance.now() < end) setImmediate(goRound)
  }
  goRound()
  try {
    return await work
  } finally {
    end = 0
  }
}
