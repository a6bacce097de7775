import { type StopFlag, throwIfStopped } from '../../runtime/job.js'
import { task } from '../../runtime/task.js'
import { familiesOf, labelsOf, type PackedExamples, unpackExamples } from './examples.js'
import { fit } from './learner.js'
import { FITTED, TermTable } from './term-table.js'
import { type Trial, tryUnseen, uncount } from './trials.js'
import type { TermVector } from './vectors.js'
import { Weigher } from './weights.js'

/** One family of documents in this many is held out. */
const HOLD_OUT = 5

export interface RetrainInput {
  /** By topic: its counts, and how many times over each of its documents was learned. */
  counts: TermVector[]
  copies: number[]
  /** A topic at a time, in the order of their hashes. */
  examples: PackedExamples
  stop: StopFlag
}

export interface RetrainOutput {
  /** The share of the held-out documents that are given the wrong topic or none, without the learner and with it. */
  before: number
  after: number
  /** Of held-out documents, with the learner. */
  trials: Trial[]
  /** Weights fitted to all the documents, if the learner did better. */
  fitted?: TermVector[]
}

/** Both models are built as if the held-out documents had never been learned. */
export async function retrain({ counts, copies, examples: packed, stop }: RetrainInput): Promise<RetrainOutput> {
  const examples = unpackExamples(packed)
  const seen = counts.map(() => 0)
  const leaders = new Set(examples.filter(({ topic }) => seen[topic]++ % HOLD_OUT === 1))
  const families = (await familiesOf(examples)).filter((family) => leaders.has(family[0]))
  const heldOut = families.flatMap((family) => family.map((example) => ({ example, family })))
  const unseen = new Set(families.flat())
  const weigher = new Weigher(TermTable.ofCounts(counts))
  const errorNow = async (): Promise<number> => {
    await weigher.rescale()
    const wrong = heldOut.filter(({ example, family }) => {
      return !labelsOf(example, family).includes(weigher.weighBag(example.bag).best)
    })
    return wrong.length / heldOut.length || 0
  }
  const checkStop = (): void => throwIfStopped(stop)
  const restore = uncount(weigher, [...unseen], copies)
  const before = await errorNow()
  if (counts.length < 2) return { before, after: before, trials: [] }

  const training = examples.filter((example) => !unseen.has(example))
  fit(training, weigher, checkStop).forEach((weights, topic) => {
    weigher.table.addVector(topic, FITTED, weights)
    weigher.setFitted(topic, 1)
  })
  const after = await errorNow()
  // The model in use will have all the counts, so a trial lacks only its own family's.
  restore()
  await weigher.rescale()
  const trials = await tryUnseen(weigher, families, heldOut.length, copies)
  const fitted = after < before ? fit(examples, new Weigher(TermTable.ofCounts(counts)), checkStop) : undefined
  return { before, after, trials, fitted }
}

export const retrainTask = task(import.meta.url, retrain)
