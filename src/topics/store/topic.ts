import { EMPTY, type TermVector } from '../model/vectors.js'

export interface TopicTotals {
  name: string
  /** Labelled documents learned. */
  documents: number
  /** Texts learned by self-training. */
  selfTrained: number
  /** What `documents` was at the last adopted `retrain`. */
  fittedDocuments: number
}

/** Everything known of a topic. It is never changed, only replaced, so a change that fails leaves no trace. */
export interface Topic extends Readonly<TopicTotals> {
  /** From labelled documents. */
  readonly counts: TermVector
  /** From self-training, kept apart so that they can be dropped. */
  readonly guesses: TermVector
  /** The learner's weights. */
  readonly fitted: TermVector
  /** The hashes of the documents kept for the learner, rising. */
  readonly kept: number[]
}

export function emptyTopic(name: string): Topic {
  return {
    name,
    documents: 0,
    selfTrained: 0,
    fittedDocuments: 0,
    counts: EMPTY,
    guesses: EMPTY,
    fitted: EMPTY,
    kept: [],
  }
}

/** `proto/topics.proto` explains the fields. */
export interface TopicList {
  generation: number
  topics: TopicTotals[]
  keep: number
  fittedGeneration: number
  fittedError: number
}
