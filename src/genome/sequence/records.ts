import { ByteBuffer } from '../../codec/bytes.js'
import { aborted, badInput } from '../../errors.js'
import { checkedSequence, notABase } from './bases.js'

/** A sequence in memory. Without a name it is called by its number, from 1. */
export interface SequenceRecord {
  name?: string
  sequence: string | Uint8Array
}

export type SequenceRecords = Iterable<SequenceRecord> | AsyncIterable<SequenceRecord>

export const RECORDS_NAME = 'sequences in memory'
const CHUNK_BYTES = 1 << 18
/** What the parser would take for a title or a comment. */
const MARKUP = Buffer.from('>#;')

/** Writes records as FASTA, so that the rules for files are the rules for them. Each chunk replaces the last. */
export async function* asFasta(records: SequenceRecords, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  const text = new ByteBuffer()
  let number = 0
  for await (const record of records) {
    if (signal?.aborted) throw aborted()
    number++
    const sequence = checkedSequence(record?.sequence)
    text.appendText(`>${`${record.name ?? ''}`.replace(/[\r\n]/g, ' ')}\n`)
    for (let at = 0; at === 0 || at < sequence.length; at += CHUNK_BYTES) {
      if (text.length >= CHUNK_BYTES) {
        yield text.contents()
        text.length = 0
      }
      const start = text.length
      if (typeof sequence === 'string') text.appendText(sequence.slice(at, at + CHUNK_BYTES))
      else text.appendArray(sequence.subarray(at, at + CHUNK_BYTES))
      const bases = text.bytes.subarray(start, text.length)
      const markup = MARKUP.find((byte) => bases.includes(byte))
      if (markup) throw badInput(`${RECORDS_NAME}, record ${number}: ${notABase(markup)}`)
    }
    text.appendText('\n')
  }
  yield text.contents()
}
