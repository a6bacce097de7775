import { turnIfDue } from '../../runtime/turns.js'
import { Bag } from '../text/bag.js'
import { type Example, HASH_RANGE, labelsOf } from './examples.js'
import { rivalsOf, Signs } from './signs.js'
import { LABELLED } from './term-table.js'
import { countsOf, type Weigher } from './weights.js'

export interface Outcome {
  signs: Signs
  isRight: boolean
}

/** How a model did on a document that it had not seen, and on its first few terms, where it named a topic. */
export interface Trial {
  whole: Outcome | undefined
  openings: Outcome[]
}

/** About this many documents are tried. It measures a calibration's error to within 0.01. */
export const MAX_TRIALS = 1500

/** A trial cuts its document to one length from each list. */
const OPENINGS = [
  [1, 2, 3],
  [4, 5, 6],
  [8, 12, 20],
]
const ONCE_EACH = new Int32Array(20).fill(1)

/** A trial's cost grows with the topics. Past this many there are fewer trials, down to a third. */
const CHEAP_TOPICS = 150

/** Whether the example is in the sample that stands for this many documents. */
export function isTried({ hash }: Example, documents: number, topics: number): boolean {
  return hash / HASH_RANGE < MAX_TRIALS / documents / Math.min(3, Math.max(1, topics / CHEAP_TOPICS))
}

function tryExample(weigher: Weigher, example: Example, family: Example[]): Trial {
  const labels = labelsOf(example, family)
  const rivals = new Float64Array(weigher.table.totals.length)
  const outcomeOf = (bag: Bag): Outcome | undefined => {
    const evidence = weigher.weighBag(bag)
    if (evidence.best < 0) return undefined
    return {
      signs: new Signs().read(evidence, rivalsOf(evidence, rivals), weigher.scale.familiarities),
      isRight: labels.includes(evidence.best),
    }
  }
  const { hash, bag } = example
  const sizes = OPENINGS.map((sizes) => sizes[hash % sizes.length]).filter((size) => size < bag.size)
  return {
    whole: outcomeOf(bag),
    openings: sizes.flatMap((size) => outcomeOf(new Bag(size, bag.terms, ONCE_EACH)) ?? []),
  }
}

/** Tries a sample of the families' members, each as if its family had not been counted. `copies` is by topic. */
export async function tryUnseen(
  weigher: Weigher,
  families: Example[][],
  documents: number,
  copies: number[] = [],
): Promise<Trial[]> {
  const trials: Trial[] = []
  for (const family of families) {
    const tried = family.filter((example) => isTried(example, documents, weigher.table.totals.length))
    if (tried.length === 0) continue
    const restore = uncount(weigher, family, copies)
    for (const example of tried) trials.push(tryExample(weigher, example, family))
    restore()
    await turnIfDue()
  }
  return trials
}

/** Takes examples out of the counts, and returns what puts them back. */
export function uncount(weigher: Weigher, examples: Example[], copies: number[] = []): () => void {
  const { table } = weigher
  const taken: number[] = []
  for (const { topic, bag } of examples) {
    const counts = countsOf(bag)
    for (let i = 0; i < bag.size; i++) {
      const term = bag.terms[i]
      const amount =
        copies[topic] > 1 ? Math.min(copies[topic] * counts[i], table.get(term, topic, LABELLED)) : counts[i]
      table.add(term, topic, LABELLED, -amount)
      taken.push(term, topic, amount)
    }
    weigher.update(topic)
  }
  return () => {
    for (let at = 0; at < taken.length; at += 3) table.add(taken[at], taken[at + 1], LABELLED, taken[at + 2])
    for (const { topic } of examples) weigher.update(topic)
  }
}
