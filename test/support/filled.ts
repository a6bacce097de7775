import { LearnedLevel } from '../../src/index.js'
import { tableFeatures } from './features.js'
import { scratchPath } from './scratch.js'

const ENCODINGS = { keyEncoding: 'hex', valueEncoding: 'utf8' } as const

/** Distinct four-byte keys as hex, spread like the k-mers of a genome rich in A and T. */
export function skewedKeys(count, seed = 1) {
  const { sample } = tableFeatures(Math.ceil(count / 12), seed)
  return [...new Set(sample)].slice(0, count).map((feature) => (feature * 4).toString(16).padStart(8, '0'))
}

export async function putAll(db, keys) {
  await db.batch(keys.map((key) => ({ type: 'put', key, value: key.slice(4) })))
}

export async function openStore(location, options = {}) {
  const db = new LearnedLevel(location, { ...ENCODINGS, ...options })
  await db.open()
  return db
}

/** An open store whose keys are all in tables. */
export async function filledStore(keys, options = {}) {
  const db = await openStore(scratchPath(), options)
  await putAll(db, keys)
  await db.compact()
  return db
}
