import { constants } from 'node:buffer'
import type { Column } from '../../codec/column.js'
import { badInput } from '../../errors.js'
import type { InputOptions } from '../../io/input.js'
import { recordLabel, type SequenceBlock } from './block.js'
import { listSources, readSequences, type SequenceSources, sourceName } from './read-sequences.js'

/** A record of a FASTA or FASTQ file. */
export interface TextRecord {
  /** The first word of its title. */
  name: string
  /** Its letters as the file has them, without blanks and line ends. */
  sequence: string
  /** Undefined for FASTA. */
  quality: string | undefined
}

export type TextRecordOptions = Pick<InputOptions, 'signal' | 'onWarning'>

/** Small, so that a block's strings die young, and the records of a pipe wait little. */
const BLOCK_BASES = 1 << 15

export async function* readTextRecords(
  sources: SequenceSources,
  { signal, onWarning }: TextRecordOptions,
): AsyncGenerator<TextRecord[]> {
  for (const source of listSources(sources)) {
    const options = { blockBases: BLOCK_BASES, keepLetters: true, spare: [] as SequenceBlock[], signal, onWarning }
    for await (const block of readSequences(source, options)) {
      const { count, names, letters, isFastq } = block
      const records = Array.from({ length: count }, (_, record) => {
        if (letters!.bases.width(record) > constants.MAX_STRING_LENGTH) {
          throw badInput(`${recordLabel(sourceName(source), block, record)}: it is too long for a string`)
        }
        const quality = isFastq ? textOf(letters!.qualities, record, 'latin1') : undefined
        return { name: textOf(names, record, 'utf8'), sequence: textOf(letters!.bases, record, 'latin1'), quality }
      })
      options.spare.push(block)
      yield records
    }
  }
}

function textOf({ data, starts }: Column, item: number, encoding: BufferEncoding): string {
  return data.bytes.toString(encoding, starts[item], starts[item + 1])
}
