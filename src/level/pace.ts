import { setImmediate } from 'node:timers/promises'

/** About a millisecond of reading. */
const ROWS_BETWEEN_TURNS = 4096

let rowsSinceTurn = 0

/**
 * Reads finish at once, so a loop that awaits them would starve timers, sockets and the store's own commits. Every so
 * many rows, this holds the result back until the event loop has had a turn.
 */
export function paced<T>(result: T, rows = 1): T | Promise<T> {
  if ((rowsSinceTurn += rows) < ROWS_BETWEEN_TURNS) return result
  rowsSinceTurn = 0
  return setImmediate(result)
}
