// How good a classifier's scores are: on a corpus's own test texts, and on those of other corpora.
import { seededRandom } from '../../../src/models/random.js'
import type { Verdict } from '../../../src/topics/answers.js'
import { evaluate } from '../../../src/topics/evaluate.js'
import type { Document } from '../data/corpora.js'

/** Gives an answer for each document. */
export type Answerer = (documents: Document[]) => Promise<Verdict[]>

/** All of these are in percent. */
export interface Calibration {
  accuracy: number
  error: number
  /** What the error would be, on average, if every score were exactly the chance of being right. */
  noise: number
}

export interface Rejection {
  /** The share of the foreign texts that reach each of `LEVELS`. */
  reaching: Record<number, number>
  /** The share that reach the highest with a topic that is not on their subject. */
  offSubject: number
  /** The chance that one of the corpus's own texts scores above a foreign one. */
  auroc: number
}

export interface Quality {
  whole: Calibration
  opening: Calibration
  /** By the other corpus. */
  foreign: Record<string, Rejection>
}

export const LEVELS = [0.5, 0.7, 0.9]

/** The corpora's topics, by the subjects that they share. Model-labelled, from the topics' names. */
const SUBJECTS = [
  /^(Sports|rec\.sport\..*)$/,
  /^(SciTech|comp\..*|sci\..*)$/,
  /^(World|talk\.politics\..*)$/,
  /^(Business|acq|crude|earn|grain|interest|money-fx|ship|trade)$/,
]

const NOISE_DRAWS = 20

export async function measureQuality(
  answer: Answerer,
  own: Document[],
  others: Record<string, Document[]>,
): Promise<Quality> {
  const answers = await answer(own)
  const cut = own.map(({ topic, text }) => ({ topic, text: text.trim().split(/\s+/, 6).join(' ') }))
  const foreign: Quality['foreign'] = {}
  for (const [name, texts] of Object.entries(others)) foreign[name] = rejectionOf(texts, await answer(texts), answers)
  return { whole: await calibrationOf(own, answers), opening: await calibrationOf(cut, await answer(cut)), foreign }
}

async function calibrationOf(documents: Document[], answers: Verdict[]): Promise<Calibration> {
  const judge = (labels: string[]): ReturnType<typeof evaluate> =>
    evaluate(
      labels.map((topic, n) => ({ topic, text: String(n) })),
      (n) => answers[Number(n)],
      0,
    )
  const { accuracy, calibrationError } = await judge(documents.map(({ topic }) => topic))
  const random = seededRandom(1)
  let noise = 0
  for (let draw = 0; draw < NOISE_DRAWS; draw++) {
    const drawn = await judge(answers.map(({ topic, score }) => (topic && random() < score ? topic : 'another')))
    noise += drawn.calibrationError / NOISE_DRAWS
  }
  return { accuracy: 100 * accuracy, error: 100 * calibrationError, noise: 100 * noise }
}

function rejectionOf(documents: Document[], answers: Verdict[], own: Verdict[]): Rejection {
  const share = (counts: (answer: Verdict, n: number) => boolean): number =>
    (100 * answers.filter(counts).length) / answers.length
  const isOnSubject = ({ topic = '' }: Verdict, n: number): boolean =>
    SUBJECTS.some((subject) => subject.test(topic) && subject.test(documents[n].topic))
  let wins = 0
  for (const { score } of own) for (const other of answers) wins += (1 + Math.sign(score - other.score)) / 2
  return {
    reaching: Object.fromEntries(LEVELS.map((level) => [level, share(({ score }) => score >= level)])),
    offSubject: share((answer, n) => answer.score >= LEVELS.at(-1)! && !isOnSubject(answer, n)),
    auroc: (100 * wins) / own.length / answers.length,
  }
}
