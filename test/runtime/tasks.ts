import { wholeNumber } from '../../src/errors.js'
import { task } from '../../src/runtime/task.js'

export const countingTask = task(import.meta.url, function countSetups({ name, setups }) {
  Atomics.add(setups, 0, 1)
  return (piece) => `${name} ${wholeNumber('a piece', piece, 0)}`
})
