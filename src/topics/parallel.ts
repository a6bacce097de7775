import { ByteBuffer, SLACK } from '../codec/bytes.js'
import { streamOf } from '../engine/index.js'
import { inOrder } from '../runtime/concurrency.js'
import { task } from '../runtime/task.js'
import { Classifier, type AnswerOptions } from './classifier.js'
import type { Block } from './input/lines.js'
import { decodeFilters, encodeFilters } from './model/saved-filters.js'
import type { Session } from './session.js'
import { loadLanguage } from './text/language.js'

interface AnsweringSetup {
  filters: Uint8Array
  language: string
  keepsCodes: boolean
  options: AnswerOptions
}

/** Whole lines. */
interface SharedBlock {
  memory: SharedArrayBuffer
  ends: number[]
}

/** Answers blocks of lines in the store's workers, and yields the answers in order. */
export function answerInWorkers(
  blocks: AsyncIterable<Block>,
  { source, saved }: Session,
  { rule, minScore, minWeight, top, json, explain }: AnsweringSetup['options'],
): AsyncGenerator<string> {
  const { store, language } = source
  const filters = encodeFilters(saved)
  const setup = {
    filters,
    language: language.code,
    keepsCodes: language.keepsCodes,
    options: { rule, minScore, minWeight, top, json, explain },
  }
  const spare: SharedArrayBuffer[] = []
  return streamOf(store, {}, (_, job) => {
    const answer = store.pool.bind(answeringTask, setup, job)
    return inOrder(blocks, 2 * store.pool.width, async ({ text, ends }) => {
      const { length } = text
      let memory = spare.pop()
      if (!memory || memory.byteLength < length + SLACK) memory = new SharedArrayBuffer(2 * length + SLACK)
      new Uint8Array(memory).set(text.contents())
      const answers = await answer({ memory, ends })
      spare.push(memory)
      return answers
    })
  })
}

/** A worker keeps its classifier, and the words that it has prepared, from block to block. */
async function startAnswering({
  filters,
  language,
  keepsCodes,
  options,
}: AnsweringSetup): Promise<(block: SharedBlock) => string> {
  const classifier = new Classifier(
    decodeFilters(Buffer.from(filters)).filters,
    await loadLanguage(language, keepsCodes),
  )
  return ({ memory, ends }) => classifier.answerLines({ text: new ByteBuffer(memory), ends }, options)
}

const answeringTask = task(import.meta.url, startAnswering)
