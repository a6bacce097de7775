import type { Classification, ClassifyOptions } from './classifier.js'
import type { Document } from './document.js'
import type { Session } from './session.js'

/** With fewer labelled documents than this in any topic, early mistakes feed on themselves. */
const MIN_LABELLED = 10

/** Only an answer that scores above this is learned. Under the paper's rule, that is its P > 0.5. */
const MIN_SCORE = 0.5

/** The filters are rebuilt after this many texts, or after a tenth as many as they were built from if that is more. */
const MIN_ROUND = 500
const MAX_ROUND = 50_000

/** Classifies texts, and learns its confident answers a round at a time. */
export class SelfTraining {
  /** Why nothing will be learned, if that is so. */
  readonly obstacle: string | undefined
  /** How many texts have been learned. */
  learned = 0
  private readonly known: number
  private confident: Document[] = []
  private seen = 0

  constructor(
    private readonly session: Session,
    private readonly options: ClassifyOptions,
  ) {
    session.source.store.checkWritable()
    const { topics } = session.source.readCatalog()
    const small = topics.find(({ documents }) => documents < MIN_LABELLED)
    this.obstacle =
      small &&
      `self-training waits for ${MIN_LABELLED} labelled documents a topic, and ${small.name} has ${small.documents}`
    this.known = topics.reduce((sum, { documents, selfTrained }) => sum + documents + selfTrained, 0)
  }

  async classify(text: string): Promise<Classification> {
    const answer = this.session.classifier.classify(text, this.options)
    const { topic, score } = answer
    if (topic !== undefined && score > MIN_SCORE && !this.obstacle) this.confident.push({ topic, text })
    if (++this.seen >= Math.min(MAX_ROUND, Math.max(MIN_ROUND, (this.known + this.learned) / 10))) await this.finish()
    return answer
  }

  /** Learns the answers of the round so far. */
  async finish(): Promise<void> {
    const { confident } = this
    this.confident = []
    this.seen = 0
    if (confident.length === 0) return
    await this.session.change((knowledge) => knowledge.learnGuesses(confident, this.options.minWeight))
    this.learned += confident.length
  }
}
