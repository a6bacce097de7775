import { UNCLASSIFIED } from '../class-names.js'

export interface Classification {
  /** Undefined with no evidence, on a tie, or below `minScore`. */
  topic: string | undefined
  /** The chance that the likeliest topic is right. */
  score: number
  /** For each topic, from 0 to 1. What they leave of 1 is the chance of none. All are 0 with no evidence. */
  scores: Record<string, number>
  /** On a tie, the topics that share the highest score. */
  tied?: string[]
  /** With the option `top`: likeliest first, whatever `minScore` is. Empty with no evidence. */
  top?: { topic: string; score: number }[]
}

export interface Explanation extends Pick<Classification, 'topic' | 'score' | 'top'> {
  /** Strongest first. A word's weight is what it adds to the likeliest topic's lead over the next. */
  words: { word: string; weight: number }[]
  /** Set if the text is, or is nearly, a document that was taught as a correction. That overrules the words. */
  corrected?: true
}

export type Verdict = Pick<Classification, 'topic' | 'score'> & Partial<Classification & Explanation>

/** What JSON shows of a verdict. */
export function answerFields({ topic = UNCLASSIFIED, ...rest }: Verdict): Record<string, unknown> {
  return { topic, ...rest }
}

/** The names of the cells that `answerCells` gives. */
export function answerNames({ top, explain }: { top?: number; explain?: boolean }): string[] {
  return ['topic', 'score', ...(top === undefined ? [] : ['top']), ...(explain ? ['words'] : [])]
}

/** No topic or word has a comma, so that divides the lists. */
export function answerCells({ topic = UNCLASSIFIED, score, top, words }: Verdict): string[] {
  const cells = [topic, formatScore(score)]
  if (top) cells.push(top.map(({ topic, score }) => `${topic}:${formatScore(score)}`).join())
  if (words) cells.push(words.map(({ word, weight }) => `${word}:${weight.toFixed(4)}`).join())
  return cells
}

export function answerLine(verdict: Verdict, json?: boolean): string {
  if (json) return `${JSON.stringify(answerFields(verdict))}\n`
  const { topic = UNCLASSIFIED, score, top, words } = verdict
  return top || words ? `${answerCells(verdict).join('\t')}\n` : `${topic}\t${formatScore(score)}\n`
}

const SCORE_STEPS = 10_000
const scoreTexts = Array.from<string | undefined>({ length: SCORE_STEPS + 1 })

/** `toFixed` takes a tenth as long as classifying a short text, so its results are kept. */
function formatScore(score: number): string {
  const steps = Math.round(score * SCORE_STEPS)
  return (scoreTexts[steps] ??= (steps / SCORE_STEPS).toFixed(4))
}
