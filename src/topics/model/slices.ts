import { turnIfDue } from '../../runtime/turns.js'

/** About a millisecond's worth of terms, if each has hundreds of topics. */
const SLICE = 256

/** Does work on the numbers below `count` a slice at a time, so that a service goes on answering meanwhile. */
export async function inSlices(count: number, work: (from: number, to: number) => void, slice = SLICE): Promise<void> {
  for (let from = 0; from < count; from += slice) {
    work(from, Math.min(count, from + slice))
    await turnIfDue()
  }
}
