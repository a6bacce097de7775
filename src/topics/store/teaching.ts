// The steps of learning and unlearning, each as part of an edit.
import { type Example, familiesOf } from '../model/examples.js'
import { FIELDS, GUESSED, LABELLED } from '../model/term-table.js'
import { isTried, tryUnseen } from '../model/trials.js'
import { countsOf } from '../model/weights.js'
import type { Bag } from '../text/bag.js'
import { isSameBag } from './bags.js'
import type { Lesson } from './contents.js'
import { correct } from './correcting.js'
import type { Edit } from './edit.js'
import type { Lessons } from './lessons.js'
import { STALE_SHARE } from './live-filters.js'

export async function teach(edit: Edit, lessons: Lessons): Promise<void> {
  const { contents } = edit
  if (lessons.keep !== contents.catalog.keep) await changeKeep(edit, lessons.keep)
  for (const [id, lesson] of lessons.withIds) {
    const earlier = contents.readLesson(id)
    if (earlier && isSameLesson(earlier, lesson)) continue
    if (earlier) takeBack(edit, earlier)
    for (const topic of lesson.topics) lessons.count(topic, lesson.bag)
    edit.putLesson(lesson)
  }
  if (edit.documents + lessons.counted > STALE_SHARE * (contents.texts + lessons.counted)) edit.sweep()
  await addCounts(edit, lessons)
  settle(edit)
  const { binding } = lessons
  const isTrying = contents.catalog.calibrated && contents.storesTrials
  // Trials and corrections are in tiers, whose scale a large change moves.
  if ((isTrying || binding.length > 0) && !edit.patch) await contents.weigher.rescale()
  if (isTrying) await tryNewDocuments(edit, lessons)
  correct(edit, binding)
}

export function unteach(edit: Edit, lessons: Lesson[]): void {
  for (const lesson of lessons) {
    takeBack(edit, lesson)
    edit.putLesson({ ...lesson, topics: [] })
  }
  settle(edit)
}

/** `weight` is the share of a labelled document that it counts for. */
export function addGuess(edit: Edit, topic: number, bag: Bag, weight: number): void {
  addBag(edit, topic, GUESSED, bag, weight)
  edit.contents.topics[topic].selfTrained++
  edit.contents.update(topic)
}

export function dropGuesses(edit: Edit): void {
  edit.contents.topics.forEach((totals, topic) => {
    edit.clear(topic, GUESSED)
    totals.selfTrained = 0
  })
  settle(edit)
}

export function dropTopic(edit: Edit, topic: number): void {
  const { contents } = edit
  const { name } = contents.topics[topic]
  contents.forEachLesson((lesson) => {
    if (lesson.topics.includes(name))
      edit.putLesson({ ...lesson, topics: lesson.topics.filter((other) => other !== name) })
  })
  contents.topics[topic].documents = 0
  edit.topics.add(topic)
  settle(edit)
}

async function changeKeep(edit: Edit, keep: number): Promise<void> {
  const { contents } = edit
  if (keep === 0) {
    if (!contents.storesTrials) edit.addTrials(await contents.trials())
    contents.forEachLesson((lesson) => edit.putLesson({ ...lesson, topics: [] }))
  }
  contents.catalog.keep = keep
  edit.sweep()
}

async function addCounts(edit: Edit, { counts }: Lessons): Promise<void> {
  const { contents } = edit
  const names = [...counts.keys()].sort()
  for (const name of names) if (contents.numberOf(name) === undefined) contents.addTopic(name)
  const { keptLimit } = contents
  const vectors = names.map((name) => counts.get(name)!.take())
  await contents.table.reserve(vectors.reduce((entries, { terms }) => entries + terms.length, 0))
  for (const [n, name] of names.entries()) {
    const [topic, counted] = [contents.numberOf(name)!, counts.get(name)!]
    edit.addVector(topic, LABELLED, vectors[n])
    edit.keep(topic, keptLimit, counted.sample)
    contents.topics[topic].documents += counted.documents
    edit.documents += counted.documents
    edit.work += counted.work
  }
  contents.topics.forEach(({ kept }, topic) => kept.length > keptLimit && edit.keep(topic, keptLimit))
}

function takeBack(edit: Edit, { bag, topics }: Lesson): void {
  const { contents } = edit
  const hash = bag.hash(contents.vocabulary.hashes)
  for (const name of topics) {
    const topic = contents.numberOf(name)!
    addBag(edit, topic, LABELLED, bag, -1)
    edit.dropKept(topic, hash)
    contents.topics[topic].documents--
  }
  const correction = contents.corrections.byHash.get(hash)
  if (correction?.topics.some((name) => topics.includes(name))) edit.putCorrection({ ...correction, topics: [] })
}

function addBag(edit: Edit, topic: number, field: number, bag: Bag, documents: number): void {
  const counts = countsOf(bag, Math.abs(documents))
  for (let i = 0; i < bag.size; i++) edit.add(bag.terms[i], topic, field, Math.sign(documents) * counts[i])
  edit.topics.add(topic)
  edit.documents++
  edit.work += bag.size
}

/** Drops what has lost its last document, and has the weigher follow the counts. */
function settle(edit: Edit): void {
  const { contents } = edit
  for (const topic of edit.topics) {
    if (contents.topics[topic].documents === 0) {
      for (let field = 0; field < FIELDS; field++) edit.clear(topic, field)
      edit.keep(topic, 0)
      edit.dropCorrections(contents.topics[topic].name)
      edit.sweep()
    }
    contents.update(topic)
  }
  edit.dropUnusedFits()
}

/** Each document has the same chance of a trial as the store's others had, so a run of corrections cannot swamp them. */
async function tryNewDocuments(edit: Edit, { counts }: Lessons): Promise<void> {
  const { contents } = edit
  const { documents, weigher } = contents
  const examples = [...counts].flatMap(([name, { sample }]) =>
    Array.from(sample, ([hash, bag]): Example => ({ topic: contents.numberOf(name)!, hash, bag })),
  )
  if (!examples.some((example) => isTried(example, documents, contents.topics.length))) return
  // A topic that this edit adds has yet to be measured.
  for (const topic of edit.topics)
    if (weigher.scale.familiarities[topic] === undefined) weigher.measureFamiliarity(topic)
  edit.addTrials(await tryUnseen(weigher, await familiesOf(examples), documents))
}

function isSameLesson(a: Lesson, b: Lesson): boolean {
  return a.topics.toSorted().join() === b.topics.toSorted().join() && isSameBag(a.bag, b.bag)
}
