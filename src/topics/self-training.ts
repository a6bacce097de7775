import type { AnswerOptions, Classification, Verdict } from './classifier.js'
import type { Session } from './session.js'

/** With fewer labelled documents than this in any topic, early mistakes feed on themselves. */
const MIN_LABELLED = 10

/** Only an answer that scores above this is learned. Under the paper's rule, that is its P > 0.5. */
const MIN_SCORE = 0.5

/** A certain answer counts as this share of a labelled document. At 1, early mistakes soon outweigh the labels. */
const GUESS_WEIGHT = 0.3

/** Classifies texts, and learns each confident answer before it gives it. */
export class SelfTraining {
  /** Why nothing will be learned, if that is so. */
  readonly obstacle: string | undefined
  /** How many texts have been learned. */
  learned = 0

  constructor(
    private readonly session: Session,
    private readonly options: AnswerOptions,
  ) {
    session.source.store.checkWritable()
    const small = session.source.readTopics().find(({ documents }) => documents < MIN_LABELLED)
    this.obstacle =
      small &&
      `self-training waits for ${MIN_LABELLED} labelled documents a topic, and ${small.name} has ${small.documents}`
  }

  classify(text: string): Promise<Classification> {
    return this.learn(text, this.session.classifier.classify(text, this.options))
  }

  /** As `classify`, with what the options ask for. */
  decide(text: string): Promise<Verdict> {
    return this.learn(text, this.session.classifier.decideText(text, this.options))
  }

  /** Waits for the answers that are still being learned. */
  finish(): Promise<void> {
    return this.session.change(() => Promise.resolve())
  }

  private async learn<Answer extends Verdict>(text: string, answer: Answer): Promise<Answer> {
    const { topic, score } = answer
    if (topic === undefined || score <= MIN_SCORE || this.obstacle) return answer
    const weight = GUESS_WEIGHT * score * score
    await this.session.change((knowledge) => knowledge.learnGuess(topic, text, weight, this.options.minWeight))
    this.learned++
    return answer
  }
}
