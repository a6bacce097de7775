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
}

/** Reads no further until its consumer asks for more, which gives back-pressure. */
export async function* answerLines(
  source: TextSource,
  session: () => Session,
  options: LineOptions,
): AsyncGenerator<string> {
  if (options.selfTrain) return yield* answerAndLearn(source, new SelfTraining(session(), options), options)
  for await (const block of lineBlocks(source)) yield session().classifier.answerLines(block, options)
}

async function* answerAndLearn(source: TextSource, pupil: SelfTraining, options: LineOptions): AsyncGenerator<string> {
  if (pupil.obstacle) options.onWarning?.(pupil.obstacle)
  try {
    for await (const block of lineBlocks(source)) {
      let output = ''
      for (const line of block.bytes.toString('utf8', 0, block.length - 1).split('\n')) {
        output += formatLine(await pupil.classify(line), options.json)
      }
      yield output
    }
  } finally {
    await pupil.finish()
  }
}
