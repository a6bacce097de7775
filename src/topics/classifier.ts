import type { ByteBuffer } from '../codec/bytes.js'
import { answerLine, type Classification, type Explanation, type Verdict } from './answers.js'
import type { Block } from './input/lines.js'
import { type Evidence, TIE_MARGIN } from './model/evidence.js'
import { Judge } from './model/judge.js'
import type { Filters } from './model/saved-filters.js'
import { type Rule, Scorer } from './model/scorer.js'
import { Bag } from './text/bag.js'
import type { Language } from './text/language.js'
import { wordsByTerm } from './text/prepare.js'
import { Tokenizer } from './text/tokenizer.js'

export interface ClassifyOptions {
  /** Default `weighted`. */
  rule?: Rule
  /** Give no topic unless its score reaches this. Default 0. */
  minScore?: number
  /** Use only the words that make up more than this share of the text. Default 0; the paper suggests 0.01. */
  minWeight?: number
  /** Also list this many of the likeliest topics. */
  top?: number
}

export interface AnswerOptions extends ClassifyOptions {
  /** Give every topic's score, and write JSON. */
  json?: boolean
  /** Give the words that decided. */
  explain?: boolean
}

export type { Classification, Explanation, Verdict }

/** Past this many different terms the classifier forgets them and starts again, so a stream cannot fill the memory. */
const MAX_TERMS = 500_000

const MAX_EXPLAINING_WORDS = 10

/** What a corrected text scores at least. One that is only like it scores less. */
const CORRECTED_SCORE = 0.99

/** Takes texts to topics with one set of filters. */
export class Classifier {
  private tokenizer: Tokenizer
  private scorers: Partial<Record<Rule, Scorer>> = {}
  private readonly judge: Judge
  private readonly noScores: Record<string, number>

  /** `earlier` hands over the words that it has prepared. */
  constructor(
    readonly filters: Filters,
    language: Language,
    earlier?: Classifier,
  ) {
    const { code, keepsCodes } = earlier?.tokenizer.language ?? {}
    const readsAlike = code === language.code && keepsCodes === language.keepsCodes
    this.tokenizer = readsAlike ? earlier!.tokenizer : new Tokenizer(language)
    this.judge = new Judge(filters)
    // Were these whole numbers, V8 would reshape the object once for each topic, which is quadratic.
    this.noScores = Object.fromEntries(filters.topics.map((topic) => [topic, NaN]))
  }

  classify(text: string, options: ClassifyOptions): Classification {
    return this.verdict(this.reader().readText(text), options, true) as Classification
  }

  decideText(text: string, options: AnswerOptions): Verdict {
    const bag = this.reader().readText(text)
    const verdict = this.verdict(bag, options, options.json === true)
    return options.explain ? { ...verdict, ...this.reasons(text, bag, options.rule) } : verdict
  }

  decide(text: ByteBuffer, start: number, end: number, options: AnswerOptions): Verdict {
    if (options.explain) return this.decideText(text.bytes.toString('utf8', start, end), options)
    return this.verdict(this.reader().read(text, start, end), options, options.json === true)
  }

  /** A line of output for each line of the block. */
  answerLines({ text, ends }: Pick<Block, 'text' | 'ends'>, options: AnswerOptions): string {
    let output = ''
    let start = 0
    for (const end of ends) {
      output += answerLine(this.decide(text, start, end, options), options.json)
      start = end + 1
    }
    return output
  }

  /** By topic. The next call overwrites them. */
  weighTerm(term: string): Float64Array {
    const number = this.reader().vocabulary.numberOfText(term)
    return this.score(new Bag(1, Int32Array.of(number), Int32Array.of(1)), 'weighted').sums
  }

  private reader(): Tokenizer {
    if (this.tokenizer.vocabulary.size > MAX_TERMS) {
      this.tokenizer = new Tokenizer(this.tokenizer.language)
      this.scorers = {}
    }
    return this.tokenizer
  }

  private score(bag: Bag, rule: Rule): Evidence {
    return (this.scorers[rule] ??= new Scorer(this.filters, rule, this.tokenizer.vocabulary)).score(bag)
  }

  private verdict(bag: Bag, options: ClassifyOptions, withScores: boolean): Verdict {
    const { rule = 'weighted', minScore = 0, minWeight = 0, top } = options
    const { topics } = this.filters
    const { scores } = this.judge
    const evidence = this.score(bag.select(minWeight), rule)
    const likeness = rule === 'weighted' ? this.applyCorrection(bag, evidence) : 0
    const score = this.judge.judge(evidence, rule, withScores || top !== undefined, CORRECTED_SCORE * likeness)
    const { best, sums, highest } = evidence
    const topic = best < 0 || score < minScore ? undefined : topics[best]
    const verdict: Verdict = withScores ? { topic, score, scores: this.allScores() } : { topic, score }
    if (withScores && best < 0 && highest > TIE_MARGIN) {
      verdict.tied = topics.filter((_, lane) => highest - sums[lane] <= TIE_MARGIN).sort()
    }
    if (top !== undefined) {
      verdict.top = ranking(evidence)
        .slice(0, top)
        .map((lane) => ({ topic: topics[lane], score: scores[lane] }))
    }
    return verdict
  }

  /** Returns how like a corrected document the text is, or 0. */
  private applyCorrection(bag: Bag, evidence: Evidence): number {
    const { corrections, topics } = this.filters
    const match = corrections.match(bag, this.tokenizer.vocabulary.hashes)
    if (!match) return 0
    const { sums } = evidence
    const lane = match.topics.map((name) => topics.indexOf(name)).reduce((a, b) => (sums[b] > sums[a] ? b : a))
    if (lane !== evidence.best) evidence.favour(lane, match.likeness)
    return match.likeness
  }

  private allScores(): Record<string, number> {
    const { topics } = this.filters
    const scores = { ...this.noScores }
    for (let lane = 0; lane < topics.length; lane++) scores[topics[lane]] = this.judge.scores[lane]
    return scores
  }

  private reasons(text: string, bag: Bag, rule: Rule = 'weighted'): Pick<Explanation, 'words' | 'corrected'> {
    const { vocabulary, language } = this.tokenizer
    const evidence = this.score(bag, rule)
    const isCorrected = rule === 'weighted' && this.applyCorrection(bag, evidence) > 0
    if (evidence.best < 0) return { words: [] }
    const [best, next] = ranking(evidence)
    const spellings = wordsByTerm(text, language)
    const words = Array.from({ length: bag.size }, (_, i) => {
      const { sums } = this.score(new Bag(1, bag.terms.subarray(i), bag.counts.subarray(i)), rule)
      const term = vocabulary.terms.copy(bag.terms[i]).toString()
      return { word: spellings.get(term) ?? term, weight: sums[best] - (sums[next] ?? 0) }
    })
      .filter(({ weight }) => weight > 0)
      .sort((a, b) => b.weight - a.weight)
      .slice(0, MAX_EXPLAINING_WORDS)
    return { words, ...(isCorrected && { corrected: true }) }
  }
}

/** The topics' numbers, likeliest first. */
function ranking({ sums, highest }: Evidence): number[] {
  return highest > TIE_MARGIN ? Array.from(sums.keys()).sort((a, b) => sums[b] - sums[a]) : []
}
