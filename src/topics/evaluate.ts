import type { Verdict } from './classifier.js'
import { checkedTopics, type Documents } from './document.js'

export interface TopicQuality {
  /** How many of the documents have this label. */
  documents: number
  /** Of the documents given this topic, the share that have it. 0 if none was given it. */
  precision: number
  /** Of the documents that have this topic, the share that were given it. */
  recall: number
}

export interface Threshold {
  minScore: number
  /** The share of the documents that get a topic with this `minScore`, and the share of those that get a right one. */
  coverage: number
  precision: number
}

export interface Evaluation {
  documents: number
  /** From 0 to 1. Any of a document's topics is right, and none is wrong. */
  accuracy: number
  unclassified: number
  /** How far the scores are from the share of answers that are right: the mean over ten equal bands of score. */
  calibrationError: number
  thresholds: Threshold[]
  topics: Record<string, TopicQuality>
}

const BANDS = 10
const THRESHOLDS = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]

interface Tally {
  labelled: number
  given: number
  right: number
}

/** Files give a document of several topics as that text several times in a row, each with another label. */
async function* withAllLabels(documents: Documents): AsyncGenerator<{ labels: string[]; text: string }> {
  let held: { labels: string[]; text: string } | undefined
  let count = 0
  for await (const document of documents) {
    const labels = checkedTopics(document, ++count)
    if (held?.text === document.text && !held.labels.includes(labels[0]))
      held.labels = [...new Set([...held.labels, ...labels])]
    else {
      if (held) yield held
      held = { labels, text: document.text }
    }
  }
  if (held) yield held
}

/** `guess` must apply no `minScore`, since the calibration and the thresholds are measured without one. */
export async function evaluate(
  documents: Documents,
  guess: (text: string) => Verdict,
  minScore: number,
): Promise<Evaluation> {
  const tallies = new Map<string, Tally>()
  const tallyOf = (topic: string): Tally =>
    tallies.get(topic) ?? tallies.set(topic, { labelled: 0, given: 0, right: 0 }).get(topic)!
  const passing = [minScore, ...THRESHOLDS].map((minScore) => ({ minScore, given: 0, right: 0 }))
  const overconfidence = new Float64Array(BANDS)
  let count = 0
  for await (const { labels, text } of withAllLabels(documents)) {
    count++
    for (const label of labels) tallyOf(label).labelled++
    const { topic, score } = guess(text)
    const right = +(topic !== undefined && labels.includes(topic))
    overconfidence[Math.min(BANDS - 1, Math.floor(score * BANDS))] += score - right
    if (topic === undefined) continue
    const counting: Omit<Tally, 'labelled'>[] = passing.filter(({ minScore }) => score >= minScore)
    if (score >= minScore) counting.push(tallyOf(topic))
    for (const tally of counting) {
      tally.given++
      tally.right += right
    }
  }
  const qualities = [...tallies.keys()].sort().map((topic): [string, TopicQuality] => {
    const { labelled, given, right } = tallyOf(topic)
    return [topic, { documents: labelled, precision: right / given || 0, recall: right / labelled || 0 }]
  })
  const [asked, ...others] = passing
  return {
    documents: count,
    accuracy: asked.right / count || 0,
    unclassified: count - asked.given,
    calibrationError: overconfidence.reduce((sum, excess) => sum + Math.abs(excess), 0) / count || 0,
    thresholds: others.map(({ minScore, given, right }) => ({
      minScore,
      coverage: given / count || 0,
      precision: right / given || 0,
    })),
    topics: Object.fromEntries(qualities),
  }
}
