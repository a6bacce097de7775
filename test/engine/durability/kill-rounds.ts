import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, readFileSync, rmSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { LearnedLevel } from '../../../src/index.js'
import { seededRandom } from '../../../src/models/random.js'
import { scratchPath } from '../../support/scratch.js'
import { filesOf } from './stores.js'
import { contentsOnce, Model } from './workload.js'

const WRITER = fileURLToPath(new URL('kill-writer.js', import.meta.url))

/** Small flushes on the main thread; ones large enough to go to workers; lone writes that fill intake after intake. */
const SETTINGS = [
  { options: { writeBufferSize: 4000 }, keys: 200, valueBytes: 60, rareShare: 0.03, maxSteps: 150 },
  { options: { writeBufferSize: 400_000, threads: 2 }, keys: 100, valueBytes: 9000, rareShare: 0.004, maxSteps: 400 },
  {
    options: { writeBufferSize: 900_000 },
    valueBytes: 900,
    rareShare: 0.0002,
    syncShare: 0.001,
    maxSteps: 900,
    inFlight: 1,
  },
]

/**
 * Kills one writer after another on the same store, and throws unless each leaves every acknowledged step and a whole
 * number of others. The check runs on a copy, so that each writer has the last one's crash to recover from.
 */
export async function killRounds(seed, rounds) {
  const { options, maxSteps, inFlight = 4, ...shape } = SETTINGS[seed % SETTINGS.length]
  const workload = { seed, ...shape }
  const random = seededRandom(seed)
  const model = new Model(workload)
  const folder = scratchPath()
  mkdirSync(folder)
  let [whileOpening, withIntake] = [0, 0]
  for (let round = 0; round < rounds; round++) {
    const first = model.steps
    const killAfter = random() < 0.15 ? first : first + Math.floor(random() * maxSteps)
    const input = { folder, options, workload, first, inFlight, killAfter, notes: scratchPath('notes') }
    const acknowledged = await killWriter(input, random() * (killAfter === first ? 60 : 10))
    if (acknowledged === first) whileOpening++
    if (filesOf(folder).some((name) => name.endsWith('.intake'))) withIntake++
    const copy = scratchPath()
    cpSync(folder, copy, { recursive: true })
    const contents = await contentsOnce(new LearnedLevel(copy, { threads: 0 }))
    model.explain(contents, acknowledged, acknowledged + inFlight)
    if (model.steps > 0 && contents !== (await contentsOnce(new LearnedLevel(folder, { readOnly: true }))))
      throw new Error('a reader does not see what the next writer does')
    await LearnedLevel.verify(copy, { threads: 0 })
    rmSync(copy, { recursive: true })
  }
  rmSync(folder, { recursive: true })
  return { steps: model.steps, whileOpening, withIntake }
}

/** Resolves to the number of steps that the writer had acknowledged. */
async function killWriter(input, delay) {
  const child = spawn(process.execPath, [WRITER, JSON.stringify(input)], { stdio: ['ignore', 'pipe', 'inherit'] })
  child.stdout.once('data', () => setTimeout(() => child.kill('SIGKILL'), delay))
  const [status, signal] = await once(child, 'close')
  if (signal !== 'SIGKILL') throw new Error(`the writer ended by itself, with status ${status}`)
  return Number(readFileSync(input.notes, 'utf8'))
}
