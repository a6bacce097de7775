import { performance } from 'node:perf_hooks'
import { setImmediate } from 'node:timers'

/** How long a loop of calls that resolve at once may keep timers and I/O waiting. */
const SLICE_MILLISECONDS = 1

let sliceEnd = 0
/** All who wait share one turn, and so one slice. */
let turn: Promise<void> | undefined

/** For a worker, on whose event loop nobody waits. */
export function giveNoTurns(): void {
  sliceEnd = Infinity
}

export function givesTurns(): boolean {
  return sliceEnd !== Infinity
}

/** Whether the event loop may not have gone round for a while. */
export function isTurnDue(): boolean {
  return performance.now() > sliceEnd
}

/** Lets the event loop go round, if that is due. Undefined if there is no need. */
export function turnIfDue(): Promise<void> | undefined {
  return isTurnDue() ? (turn ??= giveTurn()) : undefined
}

/** Holds back the result of work that never waited, if a turn is due: a loop of such calls would starve timers and sockets. */
export function afterTurnIfDue<T>(result: T): T | Promise<T> {
  return turnIfDue()?.then(() => result) ?? result
}

async function giveTurn(): Promise<void> {
  await new Promise((resolve) => setImmediate(resolve))
  turn = undefined
  sliceEnd = performance.now() + SLICE_MILLISECONDS
}

/** Past this, waking the thread would be a small part of the wait. */
const AWAKE_MILLISECONDS = 0.3

/** Keeps the event loop going round during waits of one kind, while they are short: a thread takes some 30 µs to wake. */
export class AwakeWaits {
  private lastWasShort = true

  async waitFor<T>(work: Promise<T>): Promise<T> {
    let end = performance.now() + AWAKE_MILLISECONDS
    const goRound = (): void => {
      if (performance.now() < end) setImmediate(goRound)
    }
    if (this.lastWasShort) goRound()
    try {
      return await work
    } finally {
      this.lastWasShort = performance.now() < end
      end = 0
    }
  }
}
