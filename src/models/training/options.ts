// What callers need to know of training. Unlike its neighbours, this file does not load TensorFlow.js.
export const BACKENDS = ['auto', 'cuda', 'webgpu', 'wasm'] as const
export const TRAINED_KINDS = ['tables', 'rmi'] as const

export type Backend = Exclude<(typeof BACKENDS)[number], 'auto'>
export type TrainedKind = (typeof TRAINED_KINDS)[number]

export interface Device {
  backend: Backend
  /** What does the arithmetic, such as "CPU (WebAssembly)". */
  device: string
  gpu: boolean
}

export interface TrainingRun {
  /** The source of all chance in training. */
  random: () => number
  /** Called between steps with the share of training that is done. It stops the training by throwing. */
  onStep: (share: number) => void
}
