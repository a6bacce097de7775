import { UNCLASSIFIED } from '../class-names.js'
import type { ByteBuffer } from '../codec/bytes.js'
import type { Block } from './input/lines.js'
import type { Filters } from './model/filters.js'
import { bestTopic, type Rule, Scorer, TIE_MARGIN } from './model/scorer.js'
import type { Bag } from './text/bag.js'
import type { Language } from './text/language.js'
import { Tokenizer } from './text/tokenizer.js'

export interface ClassifyOptions {
  /** Default `weighted`. */
  rule?: Rule
  /** Give no topic unless its score reaches this. Default 0. */
  minScore?: number
  /** Use only the words that make up more than this share of the text. Default 0; the paper suggests 0.01. */
  minWeight?: number
}

export interface Classification {
  /** Undefined with no evidence, on a tie, or below `minScore`. */
  topic: string | undefined
  /** The highest of `scores`. */
  score: number
  /** For each topic, from 0 to 1. All are 0 with no evidence. */
  scores: Record<string, number>
  /** On a tie, the topics that share the highest score. */
  tied?: string[]
}

export type Verdict = Pick<Classification, 'topic' | 'score'> & Partial<Classification>

/** Chosen so that, on held-out text, a score is near the chance that the topic is right. */
const SHARPNESS = 6

/** Past this many different terms the classifier forgets them and starts again, so a stream cannot fill the memory. */
const MAX_TERMS = 500_000

/** Takes texts to topics with one set of filters. */
export class Classifier {
  private tokenizer: Tokenizer
  private scorers: Partial<Record<Rule, Scorer>> = {}
  private readonly noScores: Record<string, number>
  /** By topic, for the last text. */
  private readonly scores: Float64Array
  private top = 0

  /** `earlier` hands over the words that it has prepared. */
  constructor(
    readonly filters: Filters,
    language: Language,
    earlier?: Classifier,
  ) {
    this.tokenizer = earlier?.tokenizer ?? new Tokenizer(language)
    this.noScores = Object.fromEntries(filters.topics.map((topic) => [topic, 0]))
    this.scores = new Float64Array(filters.topics.length)
  }

  classify(text: string, options: ClassifyOptions): Classification {
    return this.explain(this.judge(this.reader().readText(text), options))
  }

  /** As `classify`, but faster for leaving out the other topics' scores. */
  decide(text: ByteBuffer, start: number, end: number, options: ClassifyOptions): Verdict {
    return this.verdict(this.judge(this.reader().read(text, start, end), options))
  }

  decideText(text: string, options: ClassifyOptions): Verdict {
    return this.verdict(this.judge(this.reader().readText(text), options))
  }

  /** A line of output for each line of the block. */
  answerLines({ text, ends }: Pick<Block, 'text' | 'ends'>, options: ClassifyOptions & { json?: boolean }): string {
    let output = ''
    let start = 0
    for (const end of ends) {
      const verdict = options.json
        ? this.explain(this.judge(this.reader().read(text, start, end), options))
        : this.decide(text, start, end, options)
      output += formatLine(verdict, options.json)
      start = end + 1
    }
    return output
  }

  /** By topic, the weight that the filters give this text. */
  weigh(text: string): Float64Array {
    return this.sum(this.reader().readText(text), 'weighted')
  }

  private reader(): Tokenizer {
    if (this.tokenizer.vocabulary.size > MAX_TERMS) {
      this.tokenizer = new Tokenizer(this.tokenizer.language)
      this.scorers = {}
    }
    return this.tokenizer
  }

  private sum(bag: Bag, rule: Rule): Float64Array {
    return (this.scorers[rule] ??= new Scorer(this.filters, rule)).score(bag, this.tokenizer.vocabulary.hashes)
  }

  /** Sets the scores, and returns the topic's number, or -1. */
  private judge(bag: Bag, { rule = 'weighted', minScore = 0, minWeight = 0 }: ClassifyOptions): number {
    const { scores } = this
    const sums = this.sum(bag.select(minWeight), rule)
    let highest = 0
    for (let topic = 0; topic < sums.length; topic++) if (sums[topic] > highest) highest = sums[topic]
    if (highest <= TIE_MARGIN) {
      scores.fill((this.top = 0))
      return -1
    }
    if (rule === 'paper') {
      const words = bag.length()
      for (let topic = 0; topic < sums.length; topic++) scores[topic] = sums[topic] / words
      this.top = highest / words
    } else this.top = softmax(sums, highest, SHARPNESS / Math.sqrt(bag.norm()), scores)
    return this.top < minScore ? -1 : bestTopic(sums)
  }

  private verdict(best: number): Verdict {
    return { topic: best < 0 ? undefined : this.filters.topics[best], score: this.top }
  }

  private explain(best: number): Classification {
    const { top } = this
    const { topics } = this.filters
    const scores = { ...this.noScores }
    for (let topic = 0; topic < topics.length; topic++) scores[topics[topic]] = this.scores[topic]
    if (best >= 0) return { topic: topics[best], score: top, scores }
    const tied = topics.filter((topic) => top > 0 && top - scores[topic] <= TIE_MARGIN)
    return { topic: undefined, score: top, scores, ...(tied.length > 1 && { tied }) }
  }
}

/** Fills `scores` and returns the highest. A lone topic competes with an empty one. */
function softmax(sums: Float64Array, highest: number, scale: number, scores: Float64Array): number {
  let total = sums.length === 1 ? Math.exp(-scale * highest) : 0
  for (let topic = 0; topic < sums.length; topic++) total += scores[topic] = Math.exp(scale * (sums[topic] - highest))
  for (let topic = 0; topic < sums.length; topic++) scores[topic] /= total
  return 1 / total
}

export function formatLine({ topic = UNCLASSIFIED, score, scores, tied }: Verdict, json?: boolean): string {
  return `${json ? JSON.stringify({ topic, score, scores, tied }) : `${topic}\t${formatScore(score)}`}\n`
}

export function formatScore(score: number): string {
  return score.toFixed(4)
}
