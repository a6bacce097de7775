// Ships the four files of TensorFlow.js that `retrain` runs. Its packages hold them in many builds, and take 65 MB.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

const CORE = '@tensorflow/tfjs-core'
const WASM = '@tensorflow/tfjs-backend-wasm'
/** The backend looks for these beside itself. Under Node it never takes its threaded build. */
const BINARIES = ['tfjs-backend-wasm-simd.wasm', 'tfjs-backend-wasm.wasm']
const { resolve } = createRequire(import.meta.url)

/** Where the bundle finds each package. */
export const TENSORFLOW_PATHS = { [CORE]: './tensorflow/core.js', [WASM]: './tensorflow/wasm.js' }

/** The files keep their comments, and with them the notices of all that they contain. */
export function copyTensorFlow(bundle) {
  const folder = join(bundle, 'tensorflow')
  mkdirSync(folder)
  copyFileSync(resolve(CORE), join(bundle, TENSORFLOW_PATHS[CORE]))
  const backend = readFileSync(resolve(WASM), 'utf8').replace(
    `require('${CORE}');`,
    `require('./core.js'); // Changed by learned-level from '${CORE}'.`,
  )
  writeFileSync(join(bundle, TENSORFLOW_PATHS[WASM]), backend)
  for (const name of BINARIES) copyFileSync(join(dirname(resolve(WASM)), name), join(folder, name))
}

/** Its packages have no licence file. That of `long`, which tfjs-core contains, is the same Apache License 2.0. */
export function tensorFlowLicense() {
  const apache = readFileSync(createRequire(resolve(CORE)).resolve('long/LICENSE'), 'utf8')
  return `# ${CORE} and ${WASM}, in tensorflow/\n\nCopyright Google LLC. Further notices are in the files.\n\n${apache}`
}
