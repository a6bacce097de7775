import { turnIfDue } from '../../runtime/turns.js'

/** About a millisecond's worth of terms, or of outcomes. */
const SLICE = 2048

/** Does work on the numbers below `count` a slice at a time, so that a service goes on answering meanwhile. */
export async function inSlices(count: number, work: (from: number, to: number) => void): Promise<void> {
  for (let from = 0; from < count; from += SLICE) {
    work(from, Math.min(count, from + SLICE))
    await turnIfDue()
  }
}
