import { task } from '../../engine/task.js'
import { LATEST, View, type ViewHandle } from '../../engine/view.js'
import { Classifier, type ReadClassOptions } from './classifier.js'
import { type Labelled, LineWriter, type MateColumns } from './lines.js'

export interface Setup {
  view: ViewHandle
  /** Bytes for this thread's indexes and leaves. */
  memory: number
  options: ReadClassOptions
}

export interface BatchInput {
  /** Tells one run from another. */
  job: number
  setup?: Setup
  count: number
  mates: MateColumns[]
}

/** The newest few jobs keep their classifiers, and with them the indexes that they have loaded. */
const KEPT_JOBS = 4
const writers = new Map<number, LineWriter>()

/** Returns nothing if this thread needs the `setup`, which is too large to send with every batch. */
function labelBatch({ job, setup, count, mates }: BatchInput): Labelled | undefined {
  if (setup && !writers.has(job)) {
    if (writers.size === KEPT_JOBS) writers.delete(Math.min(...writers.keys()))
    const view = View.borrow(setup.view, setup.memory)
    writers.set(job, new LineWriter(new Classifier({ view, horizon: LATEST }, setup.options)))
  }
  return writers.get(job)?.label(count, mates)
}

export const labelBatchTask = task(import.meta.url, labelBatch)
