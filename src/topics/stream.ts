import { badOption, wholeNumber } from '../errors.js'
import { Input } from '../io/input.js'
import { answerLine } from './answers.js'
import type { AnswerOptions, Verdict } from './classifier.js'
import { type Block, lineBlocks, linesOf, nameOf, type TextSource } from './input/lines.js'
import { TableWatch } from './input/table-watch.js'
import type { Session } from './session.js'

export interface LineOptions extends AnswerOptions {
  /** Read a table or JSON, with its texts in this column or field, and add `topic` and `score` to each record. */
  textColumn?: string | number
  /** With a numbered `textColumn`, whether a table's first row names its columns. The usual names are recognised. */
  header?: boolean
  /** Take each line for a document, even where the lines look like a table. */
  lines?: boolean
  /** Learn from confident answers. */
  selfTrain?: boolean
  /** Is told of doubtful input, and why if self-training cannot start. */
  onWarning?: (message: string) => void
  signal?: AbortSignal
}

/** Each worker has to meet the words afresh, which a smaller file does not repay. */
export const PARALLEL_BYTES = 256 << 20

/** Reads no further until its consumer asks for more, which gives back-pressure. */
export async function* answerLines(
  text: string | TextSource,
  session: () => Session,
  options: LineOptions,
): AsyncGenerator<string> {
  const { textColumn, lines } = options
  const source = typeof text === 'string' ? new Input(text, { ...options, reuseChunks: true }) : text
  if (typeof textColumn === 'number') wholeNumber('textColumn', textColumn, 1)
  if (textColumn !== undefined && lines) throw badOption('give --text-column or --lines, not both')
  if (options.selfTrain) yield* answerAndLearn(source, session(), options)
  else if (textColumn === undefined) yield* answerBlocks(source, session, options)
  else {
    const classify = (text: string): Verdict => session().classifier.decideText(text, options)
    yield* (await import('./records.js')).answerRecords(source, classify, options)
  }
}

async function* answerBlocks(source: TextSource, session: () => Session, options: LineOptions): AsyncGenerator<string> {
  const blocks = documentBlocks(source, options)
  for await (const block of blocks) {
    yield session().classifier.answerLines(block, options)
    // Workers read ahead, so they get only files: a live stream must not wait for its next line.
    if ((source.size ?? 0) >= PARALLEL_BYTES && session().source.store.pool.threads > 1) {
      return yield* (await import('./parallel.js')).answerInWorkers(blocks, session(), options)
    }
  }
}

async function* answerAndLearn(source: TextSource, session: Session, options: LineOptions): AsyncGenerator<string> {
  const selfTraining = new (await import('./self-training.js')).SelfTraining(session, options)
  if (selfTraining.obstacle) options.onWarning?.(selfTraining.obstacle)
  const classify = (text: string): Promise<Verdict> => selfTraining.decide(text)
  if (options.textColumn !== undefined)
    return yield* (await import('./records.js')).answerRecords(source, classify, options)
  for await (const block of documentBlocks(source, options)) {
    let output = ''
    for (const line of linesOf(block).lines) output += answerLine(await classify(line), options.json)
    yield output
  }
}

async function* documentBlocks(source: TextSource, { lines, signal }: LineOptions): AsyncGenerator<Block> {
  const watch = lines ? undefined : new TableWatch(nameOf(source))
  for await (const block of lineBlocks(source, signal)) {
    watch?.check(block)
    yield block
  }
}
