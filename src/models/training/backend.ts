import Module, { createRequire } from 'node:module'
import util from 'node:util'
import * as tf from '@tensorflow/tfjs-core'
import { hasCode, StoreError } from '../../errors.js'
import { registerGradients } from './gradients.js'
import type { Backend, Device } from './options.js'

interface Driver {
  /** The backend's name in TensorFlow.js. */
  name: string
  /** The packages to install, unless it ships with this one. */
  install?: string
  /** Registers the backend. */
  load: () => Promise<unknown>
  describe: () => Omit<Device, 'backend'>
}

/** The parts of WebGPU that are used here. */
interface Gpu {
  requestAdapter(options: { powerPreference: string }): Promise<Adapter | null>
}
interface Adapter {
  info: { device: string; description: string; isFallbackAdapter: boolean }
}

let adapter: Adapter | null = null

const DRIVERS: Record<Backend, Driver> = {
  cuda: {
    name: 'tensorflow',
    install: '@tensorflow/tfjs-node-gpu@4.22.0',
    async load() {
      // libtensorflow exports a zstd of its own, and a Mesa driver that is loaded after it calls that one and crashes.
      await loadOnce('webgpu').catch(() => {})
      // The binding calls two functions that Node 23 removed.
      Object.assign(util, { isArray: Array.isArray, isNullOrUndefined: (value: unknown) => (value ?? null) === null })
      requireBackend('@tensorflow/tfjs-node-gpu')
    },
    describe() {
      const gpu = (tf.backend() as unknown as { isUsingGpuDevice: boolean }).isUsingGpuDevice
      return { device: gpu ? 'GPU (libtensorflow, CUDA)' : 'CPU (libtensorflow)', gpu }
    },
  },
  webgpu: {
    name: 'webgpu',
    install: '@tensorflow/tfjs-backend-webgpu@4.22.0 webgpu @tensorflow/tfjs-core@4.22.0',
    async load() {
      const dawn = await importPeer<{ create: (flags: string[]) => Gpu; globals: object }>('webgpu')
      const gpu = dawn.create([])
      adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' })
      if (!adapter) throw new Error('it found no adapter')
      Object.assign(globalThis, dawn.globals)
      Object.defineProperty(globalThis, 'navigator', { value: { gpu }, configurable: true })
      requireBackend('@tensorflow/tfjs-backend-webgpu')
    },
    describe() {
      const { device, description, isFallbackAdapter } = adapter!.info
      return { device: `${isFallbackAdapter ? 'CPU' : 'GPU'} (${device || description})`, gpu: !isFallbackAdapter }
    },
  },
  wasm: {
    name: 'wasm',
    load: () => import('@tensorflow/tfjs-backend-wasm'),
    describe: () => ({ device: 'CPU (WebAssembly)', gpu: false }),
  },
}

const loaded = new Map<Backend, Promise<unknown>>()

/** Makes this thread's tensors use a backend. `auto` takes a real GPU where there is one, and wasm otherwise. */
export async function useBackend(wanted: Backend | 'auto'): Promise<Device> {
  if (wanted !== 'auto') return start(wanted)
  for (const backend of ['cuda', 'webgpu'] as const) {
    const device = await start(backend).catch(() => undefined)
    if (device?.gpu) return device
  }
  return start('wasm')
}

async function start(backend: Backend): Promise<Device> {
  const { name, install, describe } = DRIVERS[backend]
  try {
    await loadOnce(backend)
    if (!(await tf.setBackend(name))) throw new Error('TensorFlow.js refused it')
  } catch (error) {
    const missing = hasCode(error, 'MODULE_NOT_FOUND') || hasCode(error, 'ERR_MODULE_NOT_FOUND')
    const problem =
      install && missing
        ? `is not installed. Install it with: npm install ${install}`
        : `could not start: ${(error as Error).message.split('\n')[0]}`
    throw new StoreError('LEVEL_NOT_SUPPORTED', `The ${backend} backend ${problem}`, error)
  }
  registerGradients()
  return { backend, ...describe() }
}

function loadOnce(backend: Backend): Promise<unknown> {
  if (!loaded.has(backend)) loaded.set(backend, DRIVERS[backend].load())
  return loaded.get(backend)!
}

/** Loads an optional backend, and gives it the tfjs-core that ships here in place of the copy that npm installed for it. */
function requireBackend(name: string): void {
  const path = createRequire(import.meta.url).resolve(name)
  const requireBeside = createRequire(path)
  const core = requireBeside.resolve('@tensorflow/tfjs-core')
  requireBeside.cache[core] ??= Object.assign(new Module(core), { exports: tf, loaded: true })
  requireBeside(path)
}

/** Imports an optional peer, which the compiler must not look for. */
function importPeer<Exports>(name: string): Promise<Exports> {
  return import(name) as Promise<Exports>
}

/** Frees every tensor and variable that `work` makes, however it ends. A thread trains one model at a time. */
export async function withTensors<T>(work: () => Promise<T>): Promise<T> {
  tf.engine().startScope()
  try {
    return await work()
  } finally {
    tf.engine().endScope()
    tf.disposeVariables()
  }
}
