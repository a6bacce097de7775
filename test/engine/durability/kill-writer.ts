// The process that `kill-rounds.ts` kills. It reports each step as it resolves, and keeps a few in flight.
import { writeSync } from 'node:fs'
import { LearnedLevel } from '../../../src/index.js'
import { perform, stepOf } from './workload.js'

const { folder, options, workload, first, inFlight } = JSON.parse(process.argv[2])
writeSync(1, 'opening\n')
const db = new LearnedLevel(folder, options)
await db.open()
const pending = []
for (let number = first; ; number++) {
  const step = stepOf(workload, number)
  const alone = step.type !== 'batch'
  while (pending.length >= (alone ? 1 : inFlight)) await pending.shift()
  pending.push(perform(db, step).then(() => writeSync(1, `${number + 1}\n`)))
  if (alone) await pending.shift()
}
