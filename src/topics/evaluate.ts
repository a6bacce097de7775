import { checkedTopic, type Documents } from './document.js'

export interface TopicQuality {
  /** How many of the documents have this label. */
  documents: number
  /** Of the documents given this topic, the share that have it. 0 if none was given it. */
  precision: number
  /** Of the documents that have this topic, the share that were given it. */
  recall: number
}

export interface Evaluation {
  documents: number
  /** From 0 to 1. A document left unclassified counts as wrong. */
  accuracy: number
  unclassified: number
  topics: Record<string, TopicQuality>
}

export async function evaluate(documents: Documents, guess: (text: string) => string | undefined): Promise<Evaluation> {
  const tallies = new Map<string, { labelled: number; given: number; right: number }>()
  const tallyOf = (topic: string): { labelled: number; given: number; right: number } =>
    tallies.get(topic) ?? tallies.set(topic, { labelled: 0, given: 0, right: 0 }).get(topic)!
  let count = 0
  let right = 0
  let unclassified = 0
  for await (const document of documents) {
    const topic = checkedTopic(document, ++count)
    const given = guess(document.text)
    tallyOf(topic).labelled++
    if (given === undefined) unclassified++
    else tallyOf(given).given++
    tallyOf(topic).right += +(given === topic)
    right += +(given === topic)
  }
  const qualities = [...tallies.keys()].sort().map((topic): [string, TopicQuality] => {
    const { labelled, given, right } = tallyOf(topic)
    return [topic, { documents: labelled, precision: right / given || 0, recall: right / labelled || 0 }]
  })
  return { documents: count, accuracy: right / count || 0, unclassified, topics: Object.fromEntries(qualities) }
}
