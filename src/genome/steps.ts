// Work that is written once, as a generator that pauses often, and runs on either kind of thread.
import { type Job, throwIfStopped } from '../runtime/job.js'
import { turnIfDue } from '../runtime/turns.js'

/** In a worker. */
export function finish<Result>(steps: Generator<void, Result>): Result {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value
}

/** On the calling thread, whose event loop has its turns meanwhile. */
export async function finishInTurns<Result>(steps: Generator<void, Result>, { stop }: Job): Promise<Result> {
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value
    await turnIfDue()
    throwIfStopped(stop)
  }
}
