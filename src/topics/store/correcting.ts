import { type Correction, Corrections } from '../model/corrections.js'
import { COUNT_UNITS } from '../model/weights.js'
import type { Contents, Lesson } from './contents.js'
import type { Edit } from './edit.js'

/** A topic that leads by less than this share of its rival's sum may lose the lead as more is learned. */
const MARGIN = 0.25

/** A corrected document is known again by this many of its terms. */
const TELLING_TERMS = 16

/** Makes sure that documents which have just been counted come out right. */
export function correct(edit: Edit, lessons: Lesson[]): void {
  const { contents } = edit
  const { corrections, vocabulary } = contents
  const isCaptured = ({ bag, topics }: Lesson, by: Corrections): boolean =>
    by.match(bag, vocabulary.hashes)?.topics.some((topic) => !topics.includes(topic)) ?? false
  const made: Correction[] = []
  const others: Lesson[] = []
  // Of two documents with the same words, the later has the last word.
  for (const [hash, lesson] of new Map(lessons.map((lesson) => [lesson.bag.hash(vocabulary.hashes), lesson]))) {
    const isNeeded = corrections.byHash.has(hash) || !winsClearly(lesson, edit) || isCaptured(lesson, corrections)
    if (isNeeded) made.push(correctionOf(lesson, contents))
    else others.push(lesson)
  }
  if (made.length > 0 && others.length > 0) {
    const added = new Corrections(made)
    for (const lesson of others) if (isCaptured(lesson, added)) made.push(correctionOf(lesson, contents))
  }
  for (const correction of made) edit.putCorrection(correction)
}

function winsClearly({ bag, topics }: Lesson, edit: Edit): boolean {
  const { sums } = edit.contents.weigher.weighBag(bag, edit.patch)
  const numbers = topics.map((name) => edit.contents.numberOf(name)!)
  let rival = 0
  for (let topic = 0; topic < sums.length; topic++)
    if (sums[topic] > rival && !numbers.includes(topic)) rival = sums[topic]
  return numbers.some((topic) => sums[topic] > (1 + MARGIN) * rival)
}

function correctionOf({ bag, topics }: Lesson, { table, vocabulary: { hashes }, texts }: Contents): Correction {
  const rarest = Array.from(bag.terms.subarray(0, bag.size), (term) => ({
    hash: hashes[2 * term],
    rarity: Math.log(1 + (texts * COUNT_UNITS) / table.countOf(term)),
  }))
    .sort((a, b) => b.rarity - a.rarity)
    .slice(0, TELLING_TERMS)
  const total = rarest.reduce((sum, { rarity }) => sum + rarity, 0)
  const shares = rarest.map(({ rarity }) => Math.fround(rarity / total))
  return { hash: bag.hash(hashes), topics, size: bag.size, terms: rarest.map(({ hash }) => hash), shares }
}
