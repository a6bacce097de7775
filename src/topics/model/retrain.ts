import { type StopFlag, throwIfStopped } from '../../runtime/job.js'
import { task } from '../../runtime/task.js'
import { Bag } from '../text/bag.js'
import { buildFilters } from './filters.js'
import { type Example, fit } from './learner.js'
import { bestTopic, Scorer } from './scorer.js'
import { EMPTY, type TermVector, VectorSum } from './vectors.js'
import { blendedWeights, countsOf } from './weights.js'

/** One document in this many is held out. */
const HOLD_OUT = 5

/** A topic's documents, in the order of their hashes: for each, its number of terms, the terms, then their counts. */
export type PackedSample = Int32Array

export interface RetrainInput {
  /** By topic. */
  counts: TermVector[]
  samples: PackedSample[]
  hashes: Int32Array
  vocabularySize: number
  stop: StopFlag
}

export interface RetrainOutput {
  heldOut: number
  /** The share of the held-out documents that are given the wrong topic or none, without the learner and with it. */
  before: number
  after: number
  /** Weights fitted to all the documents, if the learner did better. */
  fitted?: TermVector[]
}

/** Both models are built as if the held-out documents had never been learned, and are judged through real filters. */
export function retrain({ counts, samples, hashes, vocabularySize, stop }: RetrainInput): RetrainOutput {
  const byTopic = samples.map(unpack)
  const heldOut = byTopic.map((examples) => examples.filter((_, index) => index % HOLD_OUT === 1))
  const training = byTopic.flatMap((examples) => examples.filter((_, index) => index % HOLD_OUT !== 1))
  const sum = new VectorSum(vocabularySize)
  const remaining = counts.map((vector, topic) => {
    for (const { bag } of heldOut[topic]) countsOf(bag, (term, count) => sum.add(term, -count))
    return sum.addVector(vector).take()
  })
  const tests = heldOut.flat()
  const errorWith = (fitted: TermVector[]): number => {
    const evidence = remaining.map((counts, topic) => ({ counts, fitted: fitted[topic] ?? EMPTY, fittedShare: 1 }))
    const filters = buildFilters(Object.keys(counts), remaining, blendedWeights(evidence, vocabularySize), hashes)
    const scorer = new Scorer(filters, 'weighted')
    return tests.filter(({ topic, bag }) => bestTopic(scorer.score(bag, hashes)) !== topic).length / tests.length
  }
  const checkStop = (): void => throwIfStopped(stop)
  const before = errorWith([])
  const after = counts.length < 2 ? before : errorWith(fit(training, remaining, vocabularySize, checkStop))
  const fitted = after < before ? fit(byTopic.flat(), counts, vocabularySize, checkStop) : undefined
  return { heldOut: tests.length, before, after, fitted }
}

export const retrainTask = task(import.meta.url, retrain)

function unpack(sample: PackedSample, topic: number): Example[] {
  const examples: Example[] = []
  for (let at = 0; at < sample.length;) {
    const size = sample[at++]
    examples.push({
      topic,
      bag: new Bag(size, sample.subarray(at, at + size), sample.subarray(at + size, at + 2 * size)),
    })
    at += 2 * size
  }
  return examples
}
