import { type ClassifyOptions, formatLine } from './classifier.js'
import { lineBlocks, type TextSource } from './input/lines.js'
import { SelfTraining } from './self-training.js'
import type { Session } from './session.js'

export interface LineOptions extends ClassifyOptions {
  /** Write each line's whole classification as JSON. */
  json?: boolean
  /** Learn from confident answers. */
  selfTrain?: boolean
  /** Told why, if self-training cannot start. */
  onWarning?: (message: string) => void
  signal?: AbortSignal
}

/** Each worker has to meet the words afresh, which a smaller file does not repay. */
export const PARALLEL_BYTES = 256 << 20

/** Reads no further until its consumer asks for more, which gives back-pressure. */
export async function* answerLines(
  source: TextSource,
  session: () => Session,
  options: LineOptions,
): AsyncGenerator<string> {
  if (options.selfTrain) return yield* answerAndLearn(source, session(), options)
  const blocks = lineBlocks(source, options.signal)
  for await (const block of blocks) {
    yield session().classifier.answerLines(block, options)
    // Workers read ahead, so they get only files: a live stream must not wait for its next line.
    if ((source.size ?? 0) >= PARALLEL_BYTES && session().source.store.pool.threads > 1) {
      return yield* (await import('./parallel.js')).answerInWorkers(blocks, session(), options)
    }
  }
}

async function* answerAndLearn(source: TextSource, session: Session, options: LineOptions): AsyncGenerator<string> {
  const pupil = new SelfTraining(session, options)
  if (pupil.obstacle) options.onWarning?.(pupil.obstacle)
  try {
    for await (const block of lineBlocks(source, options.signal)) {
      let output = ''
      for (const line of block.bytes.toString('utf8', 0, block.length - 1).split('\n')) {
        output += formatLine(await pupil.classify(line), options.json)
      }
      yield output
    }
  } finally {
    if (!session.closed) await pupil.finish()
  }
}
