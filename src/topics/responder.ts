import { isUtf8 } from 'node:buffer'
import { ByteBuffer } from '../codec/bytes.js'
import { hasCode } from '../errors.js'
import { answerCells, answerNames } from './answers.js'
import type { Verdict } from './classifier.js'
import type { ServeOptions, StreamEntry } from './consumer.js'
import { MAX_DOCUMENT_BYTES, TOO_LONG } from './input/lines.js'
import { SelfTraining } from './self-training.js'
import type { Session } from './session.js'

/** Classifies a stream's entries, and learns from them if it may. A result is names and values, alternately. */
export class Responder {
  private readonly text = new ByteBuffer()
  private readonly names: string[]
  private hasWarned = false

  constructor(private readonly options: ServeOptions) {
    this.names = answerNames(options)
  }

  /** Each entry is classified with all that the earlier ones taught, and is in the journal before it is acknowledged. */
  async results(entries: StreamEntry[], session: Session): Promise<string[][]> {
    const selfTraining = this.options.selfTrain ? this.selfTraining(session) : undefined
    const results: string[][] = []
    for (const [id, fields] of entries) {
      const text = fieldOf(fields, 'text')
      const problem = problemWith(text)
      if (problem) results.push(['error', problem])
      else if (this.options.learn && fieldOf(fields, 'topic'))
        results.push(await this.learn([id, fields], text!, session))
      else
        results.push(
          this.resultOf(selfTraining ? await selfTraining.decide(text!.toString()) : this.decide(text!, session)),
        )
    }
    return results
  }

  private selfTraining(session: Session): SelfTraining {
    const selfTraining = new SelfTraining(session, this.options)
    if (selfTraining.obstacle && !this.hasWarned) this.options.onWarning?.(selfTraining.obstacle)
    this.hasWarned = true
    return selfTraining
  }

  /** An entry with no id gets one from its place in the stream, so that a second delivery does not count it twice. */
  private async learn([place, fields]: StreamEntry, text: Buffer, session: Session): Promise<string[]> {
    const result = this.resultOf(this.decide(text, session))
    const [topics, id] = [fieldOf(fields, 'topic')!, fieldOf(fields, 'id')]
    if (!isUtf8(topics) || (id && !isUtf8(id))) return ['error', 'the topic or the id is not UTF-8']
    try {
      await session.change((knowledge) => {
        const ownId = knowledge.takesIds ? `${this.options.input}/${place.toString()}` : undefined
        const document = { id: id?.toString() ?? ownId, topic: topics.toString().split(','), text: text.toString() }
        return knowledge.learn([document], undefined, { minWeight: this.options.minWeight })
      })
      return result
    } catch (error) {
      if (!hasCode(error, 'LEARNED_BAD_INPUT') && !hasCode(error, 'LEVEL_NOT_SUPPORTED')) throw error
      return ['error', (error as Error).message.replace(/^document 1: /, '')]
    }
  }

  private decide(bytes: Buffer, { classifier }: Session): Verdict {
    this.text.length = 0
    this.text.appendArray(bytes)
    return classifier.decide(this.text, 0, bytes.length, this.options)
  }

  private resultOf(verdict: Verdict): string[] {
    const result: string[] = []
    answerCells(verdict).forEach((cell, n) => result.push(this.names[n], cell))
    return result
  }
}

function fieldOf(fields: Buffer[] | null, name: string): Buffer | undefined {
  const at = fields?.findIndex((field, at) => at % 2 === 0 && field.toString() === name) ?? -1
  return at < 0 ? undefined : fields![at + 1]
}

function problemWith(text: Buffer | undefined): string | undefined {
  if (!text) return 'the entry has no text field'
  if (text.length > MAX_DOCUMENT_BYTES) return `the text ${TOO_LONG}`
  return isUtf8(text) ? undefined : 'the text is not UTF-8'
}
