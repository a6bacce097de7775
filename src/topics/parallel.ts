import { randomUUID } from 'node:crypto'
import { ByteBuffer, SLACK } from '../codec/bytes.js'
import { inOrder } from '../engine/pool.js'
import { task } from '../engine/task.js'
import { Classifier, type ClassifyOptions } from './classifier.js'
import type { Block } from './input/lines.js'
import { decodeSnapshot, encodeSnapshot } from './model/snapshot.js'
import type { Session } from './session.js'
import { loadLanguage } from './text/language.js'

interface BlockJob {
  /** Tells one run's filters from another's. */
  run: string
  /** In shared memory, so that sending it with every block costs nothing. */
  snapshot: Uint8Array
  language: string
  options: ClassifyOptions & { json?: boolean }
  /** Whole lines. */
  memory: SharedArrayBuffer
  ends: number[]
}

/** Answers blocks of lines in the store's workers, and yields the answers in order. */
export function answerInWorkers(
  blocks: AsyncIterable<Block>,
  { source, classifier }: Session,
  { rule, minScore, minWeight, json }: BlockJob['options'],
): AsyncGenerator<string> {
  const { pool } = source.store
  const encoded = encodeSnapshot({ generation: 0, filters: classifier.filters })
  const snapshot = new Uint8Array(new SharedArrayBuffer(encoded.length))
  snapshot.set(encoded)
  const job = {
    run: randomUUID(),
    snapshot,
    language: source.language.code,
    options: { rule, minScore, minWeight, json },
  }
  const spare: SharedArrayBuffer[] = []
  return inOrder(blocks, 2 * pool.width, async ({ text, ends }) => {
    const { length } = text
    let memory = spare.pop()
    if (!memory || memory.byteLength < length + SLACK) memory = new SharedArrayBuffer(2 * length + SLACK)
    new Uint8Array(memory).set(text.contents())
    const answers = await pool.run(answerBlockTask, { ...job, memory, ends })
    spare.push(memory)
    return answers
  })
}

/** A worker keeps its classifier, and the words that it has prepared, from block to block. */
let latest: { run: string; classifier: Classifier } | undefined

async function answerBlock({ run, snapshot, language, options, memory, ends }: BlockJob): Promise<string> {
  if (latest?.run !== run) {
    latest = {
      run,
      classifier: new Classifier(decodeSnapshot(Buffer.from(snapshot)).filters, await loadLanguage(language)),
    }
  }
  return latest.classifier.answerLines({ text: new ByteBuffer(memory), ends }, options)
}

const answerBlockTask = task(import.meta.url, answerBlock)
