import { seededRandom } from '../../models/random.js'
import { type Bag, damped } from '../text/bag.js'
import type { Example } from './examples.js'
import { type TermVector, VectorSum } from './vectors.js'
import { FITTED_UNITS, type Weigher } from './weights.js'

const EPOCHS = 4

/** Limits what one example, which may be mislabelled, can change. */
const MAX_STEP = 0.3

/** In a term's row each topic takes three numbers: the topic, its weight, and its updates summed by their time. */
const STRIDE = 3

/**
 * Fits a linear model by averaged multi-class passive-aggressive updates, over the examples in a shuffled order.
 * Returns each topic's weights in `FITTED_UNITS`, scaled to separate the examples as widely as the weights from counts do.
 */
export function fit(examples: Example[], weigher: Weigher, step: () => void): TermVector[] {
  const { totals, termLimit: vocabularySize } = weigher.table
  const importance = termImportance(examples, weigher)
  const rows: number[][] = Array.from({ length: vocabularySize }, () => [])
  const sums = new Float64Array(totals.length)
  const random = seededRandom(1)
  const order = [...examples]
  let time = 0
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    for (const { topic, bag } of shuffle(order, random)) {
      const features = featuresOf(bag, importance)
      sums.fill(0)
      for (let i = 0; i < bag.size; i++) {
        const row = rows[bag.terms[i]]
        for (let at = 0; at < row.length; at += STRIDE) sums[row[at]] += features[i] * row[at + 1]
      }
      const rival = rivalOf(topic, sums)
      const change = Math.min(MAX_STEP, (1 - sums[topic] + sums[rival]) / 2)
      for (let i = 0; change > 0 && i < bag.size; i++) {
        update(rows[bag.terms[i]], topic, change * features[i], time)
        update(rows[bag.terms[i]], rival, -change * features[i], time)
      }
      time++
    }
    step()
  }
  const fitted = byTopic(weigher, (term, add) => {
    const row = rows[term]
    for (let at = 0; at < row.length; at += STRIDE) add(row[at], importance[term] * (row[at + 1] - row[at + 2] / time))
  })
  const counted = byTopic(weigher, (term, add) => {
    const { topics, starts } = weigher.table
    for (let i = weigher.weighCounts(term); i-- > 0;) add(topics[starts[term] + i], weigher.weights[i])
  })
  const wanted = separation(counted, examples, vocabularySize)
  const scale = (FITTED_UNITS * wanted) / separation(fitted, examples, vocabularySize)
  return fitted.map(({ terms, values }) => ({
    terms,
    values: values.map((value) => (Number.isFinite(scale) ? Math.round(value * scale) : 0)),
  }))
}

function byTopic(
  { table }: Weigher,
  weigh: (term: number, add: (topic: number, weight: number) => void) => void,
): TermVector[] {
  const columns = table.totals.map(() => ({ terms: [] as number[], values: [] as number[] }))
  for (let term = 0; term < table.termLimit; term++) {
    weigh(term, (topic, weight) => {
      columns[topic].terms.push(term)
      columns[topic].values.push(weight)
    })
  }
  return columns.map(({ terms, values }) => ({ terms: new Int32Array(terms), values: new Float64Array(values) }))
}

/** By term: high for those that are rare and keep to few topics. */
function termImportance(examples: Example[], weigher: Weigher): Float64Array {
  const documents = new Float64Array(weigher.table.termLimit)
  for (const { bag } of examples) for (let i = 0; i < bag.size; i++) documents[bag.terms[i]]++
  return documents.map(
    (count, term) =>
      Math.log(1 + (examples.length + 1) / (count + 0.5)) * Math.max(0.01, weigher.specificity(term)) ** 0.25,
  )
}

function featuresOf({ terms, counts, size }: Bag, importance: Float64Array): number[] {
  const features: number[] = []
  let squares = 0
  for (let i = 0; i < size; i++) {
    features.push(damped(counts[i]) * importance[terms[i]])
    squares += features[i] ** 2
  }
  const scale = 1 / Math.sqrt(squares)
  for (let i = 0; i < size; i++) features[i] *= scale
  return features
}

function rivalOf(topic: number, sums: Float64Array): number {
  let rival = topic === 0 ? 1 : 0
  for (let other = 0; other < sums.length; other++) if (other !== topic && sums[other] > sums[rival]) rival = other
  return rival
}

function update(row: number[], topic: number, change: number, time: number): void {
  let at = 0
  while (at < row.length && row[at] !== topic) at += STRIDE
  if (at === row.length) row.push(topic, 0, 0)
  row[at + 1] += change
  row[at + 2] += change * time
}

/** How far the examples' own topics score above the mean of all topics, in total. */
function separation(weights: TermVector[], examples: Example[], vocabularySize: number): number {
  const mean = new VectorSum(vocabularySize)
  for (const topic of weights) mean.addVector(topic, 1 / weights.length)
  const own = new VectorSum(vocabularySize)
  const bags = weights.map((): Bag[] => [])
  for (const { topic, bag } of examples) bags[topic].push(bag)
  let sum = 0
  weights.forEach((vector, topic) => {
    own.addVector(vector)
    for (const bag of bags[topic]) {
      const { terms, counts, size } = bag
      const scale = 1 / bag.norm()
      for (let i = 0; i < size; i++) sum += scale * damped(counts[i]) * (own.at(terms[i]) - mean.at(terms[i]))
    }
    own.take()
  })
  return sum
}

function shuffle<T>(items: T[], random: () => number): T[] {
  for (let i = items.length - 1; i > 0; i--) {
    const j = Math.floor(random() * (i + 1))
    ;[items[i], items[j]] = [items[j], items[i]]
  }
  return items
}
