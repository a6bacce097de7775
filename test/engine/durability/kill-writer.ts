// The process that `kill-rounds.ts` kills. It keeps a few steps in flight, notes each in a file as it resolves, and
// prints a line once it has done `killAfter` of them.
import { openSync, writeSync } from 'node:fs'
import { LearnedLevel } from '../../../src/index.js'
import { perform, stepOf } from './workload.js'

const { folder, options, workload, first, inFlight, killAfter, notes } = JSON.parse(process.argv[2])
const noted = openSync(notes, 'w')
const note = (steps) => {
  writeSync(noted, String(steps), 0)
  if (steps === killAfter) console.log('now')
}

note(first)
const db = new LearnedLevel(folder, options)
await db.open()
const pending = []
for (let number = first; ; number++) {
  const step = stepOf(workload, number)
  const alone = step.type !== 'batch'
  while (pending.length >= (alone ? 1 : inFlight)) await pending.shift()
  pending.push(perform(db, step).then(() => note(number + 1)))
  if (alone) await pending.shift()
}
