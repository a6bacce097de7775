export interface TopicTotals {
  name: string
  /** Labelled documents learned. */
  documents: number
  /** Texts learned by self-training. */
  selfTrained: number
  /** What `documents` was at the last adopted `retrain`. */
  fittedDocuments: number
}

export interface Topic extends TopicTotals {
  /** The hashes of the documents kept for the learner, rising. */
  kept: number[]
}

/** `proto/topics.proto` explains the fields. */
export interface Catalog {
  generation: number
  keep: number
  fittedGeneration: number
  fittedError: number
  calibrated: boolean
  trials: number
}
