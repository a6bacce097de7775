// Run by .ci/backends, which installs the optional backends and names them in LEARNED_LEVEL_BACKENDS.
import test from 'ava'
import { filledStore, skewedKeys } from '../support/filled.js'

const installed = process.env.LEARNED_LEVEL_BACKENDS?.split(',') ?? []
const keys = skewedKeys(200_000)
/** Backends round differently, and training can magnify that. */
const MODELS = [
  { model: 'tables', stored: keys, tolerance: 0.01 },
  { model: 'rmi', stored: keys.slice(0, 8000), tolerance: 0.05 },
]

async function retrained(stored, options) {
  const db = await filledStore(stored)
  const report = await db.retrain({ ...options, force: true })
  const sound = stored.every((key) => db.getSync(key) === key.slice(4))
  await db.close()
  return { ...report, sound }
}

for (const backend of ['cuda', 'webgpu']) {
  const check = installed.includes(backend) ? test.serial : test.serial.skip

  for (const { model, stored, tolerance } of MODELS) {
    check(`${backend} agrees with wasm on ${model} (.ci/backends)`, async (t) => {
      const wasm = await retrained(stored, { backend: 'wasm', model })
      const report = await retrained(stored, { backend, model })
      t.log(`${report.device}: ${report.after}; wasm: ${wasm.after}`)
      t.like(report, { backend, adopted: true, sound: true })
      t.true(Math.abs(report.after / wasm.after - 1) < tolerance)
    })
  }

  check(`${backend} stops in mid-training, and auto takes it only as a real GPU (.ci/backends)`, async (t) => {
    const db = await filledStore(keys)
    const stop = new AbortController()
    const onProgress = ({ done }) => done > 0 && stop.abort()
    await t.throwsAsync(db.retrain({ backend, model: 'rmi', signal: stop.signal, onProgress }), { name: 'AbortError' })
    const chosen = await db.retrain()
    t.true(chosen.backend === 'wasm' || chosen.device.startsWith('GPU'))
    await db.close()
  })
}
