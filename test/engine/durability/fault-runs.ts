// Each step of a scenario that touches the disk is made to fail, and is separately taken for the moment of power loss.
import { createHash } from 'node:crypto'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { hasCode } from '../../../src/errors.js'
import { LearnedLevel } from '../../../src/index.js'
import { seededRandom } from '../../../src/models/random.js'
import { FAULT, SimulatedDisk, withImage } from './simulated-disk.js'

const STORE = join('new', 'store')

export interface Scenario {
  construct(folder: string, options?: object): { open(): Promise<void>; close(): Promise<void> }
  /** Each resolves to whether it has made itself, and all before it, safe from power loss. */
  calls: ((db) => Promise<boolean>)[]
  contentsOf(db): Promise<string>
  /** The contents after no calls, after one, and so on. */
  states: string[]
}

const only = (kind?) => (what) => Number(what === kind)

/** How many of the calls have got how far. */
const newProgress = () => ({ tried: 0, acknowledged: 0, durable: 0 })

/** Makes the calls until one fails. */
async function run(scenario: Scenario, folder, progress) {
  const db = scenario.construct(folder)
  let isOpen = false
  try {
    await db.open()
    isOpen = true
    for (const call of scenario.calls) {
      progress.tried++
      if (await call(db)) progress.durable = progress.tried
      progress.acknowledged++
    }
    isOpen = false
    await db.close()
    progress.durable = progress.tried
    return {}
  } catch (error) {
    const visible = isOpen ? await scenario.contentsOf(db) : undefined
    await db.close().catch(() => {})
    return { error, visible }
  }
}

async function contentsOnOpening(scenario: Scenario, folder, options?) {
  const db = scenario.construct(folder, options)
  await db.open()
  return scenario.contentsOf(db).finally(() => db.close())
}

/** What a writer finds. A reader must have found the same before it. */
async function reopened(scenario: Scenario, folder) {
  const read =
    existsSync(join(folder, 'manifest.pb')) && (await contentsOnOpening(scenario, folder, { readOnly: true }))
  const contents = await contentsOnOpening(scenario, folder)
  if (read && read !== contents) throw new Error(`a reader found ${read}, and the writer ${contents}`)
  return contents
}

function expectState({ states }: Scenario, contents, least, most) {
  if (states.slice(least, most + 1).includes(contents)) return
  throw new Error(`the store is as ${states.indexOf(contents)} calls leave it, not ${least} to ${most}: ${contents}`)
}

function checkImage(scenario: Scenario, image, moments) {
  return withImage(image, async (root) => {
    const contents = await reopened(scenario, join(root, STORE))
    for (const { durable, tried } of moments) expectState(scenario, contents, durable, tried)
    return contents
  })
}

/** Fails every `stride`th step, once or for good. Returns how many of the failures reached the caller. */
export async function failInTurn(t, scenario: Scenario, { stride = 1, forGood = false } = {}) {
  const random = seededRandom(1)
  let rejections = 0
  for (let first = 0, reached = true; reached; first += stride) {
    const simulated = new SimulatedDisk()
    const folder = join(simulated.root, STORE)
    const progress = newProgress()
    try {
      simulated.beforeStep = (step) => (forGood ? step >= first : step === first)
      const { error, visible } = await run(scenario, folder, progress)
      reached = simulated.steps > first
      if (error) {
        rejections++
        t.true(hasCode(error, 'LEVEL_IO_ERROR'), error.stack)
        t.regex(`${error.message} ${error.cause?.message}`, new RegExp(FAULT))
      }
      if (visible) expectState(scenario, visible, progress.acknowledged, progress.tried)

      // The power may also fail while the store is being recovered.
      const images = []
      simulated.beforeStep = () => void images.push(simulated.image(only('removal')))
      expectState(scenario, await reopened(scenario, folder), progress.acknowledged, progress.tried)
      simulated.beforeStep = () => false
      for (const image of images.filter((_, step) => step === 3 || random() < 0.05))
        await checkImage(scenario, image, [progress])

      const { tables } = await LearnedLevel.verify(folder, { threads: 0 })
      const files = readdirSync(folder).filter((name) => !name.endsWith('.pages'))
      t.is(files.length, 2 * tables + 3, `leftovers among ${files.join()}`)
    } catch (error) {
      throw new Error(`failing step ${first}: ${error.message}`, { cause: error })
    } finally {
      simulated.remove()
    }
  }
  t.log(`${rejections} failures reached the caller`)
  return rejections
}

/** Returns how many different states the images held. */
export async function losePowerInTurn(t, scenario: Scenario) {
  const simulated = new SimulatedDisk()
  const progress = newProgress()
  const random = seededRandom(2)
  const cases = new Map()
  simulated.tableSyncMilliseconds = 40
  simulated.beforeStep = () => {
    for (const survival of [only(), only('name'), only('removal'), random]) {
      const image = simulated.image(survival)
      const hash = createHash('md5')
      for (const [path, bytes = ''] of image) hash.update(path).update(bytes)
      const key = hash.digest('hex')
      if (!cases.has(key)) cases.set(key, { image, moments: [] })
      cases.get(key).moments.push({ ...progress })
    }
  }
  const { error } = await run(scenario, join(simulated.root, STORE), progress)
  simulated.beforeStep()
  simulated.remove()
  t.is(error, undefined)
  const states = new Set()
  for (const { image, moments } of cases.values()) states.add(await checkImage(scenario, image, moments))
  t.log(`${cases.size} images of ${simulated.steps} steps`)
  return states.size
}
