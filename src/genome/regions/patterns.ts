import { badInput, badOption } from '../../errors.js'
import { describeByte } from '../sequence/bases.js'
import { basesIn, recordLabel } from '../sequence/block.js'
import { type ReadOptions, readSequences, sourceName } from '../sequence/read-sequences.js'
import type { SequenceRecord } from '../sequence/records.js'

/** Bases, which are their own name; a record; or a FASTA or FASTQ file of them. */
export type PatternSource = string | SequenceRecord | { file: string }

export interface Pattern {
  name: string
  /** For each place, a bit for each base that it allows: A is the lowest. */
  masks: Uint8Array
}

const MIN_PATTERN_BASES = 8

/** The mask of each IUPAC code, and 0 for any other character. */
export const MASKS = new Uint8Array(256)
for (const [place, letters] of 'A C M G R S V TU W Y H K D B N'.split(' ').entries()) {
  for (const byte of Buffer.from(letters + letters.toLowerCase())) MASKS[byte] = place + 1
}

export async function readPatterns(
  sources: PatternSource | readonly PatternSource[],
  options: ReadOptions,
): Promise<Pattern[]> {
  const patterns: Pattern[] = []
  for (const source of [sources].flat()) {
    if (typeof source === 'string') patterns.push(patternOf(source, source, `the pattern ${source}`))
    else if (typeof source !== 'object' || source === null) throw badOption('a pattern is a string or a record')
    else if ('file' in source) for await (const pattern of patternsIn(source.file, options)) patterns.push(pattern)
    else {
      const bases = Buffer.from(source.sequence ?? '').toString()
      const [name] = (source.name || bases).split(/\s/)
      patterns.push(patternOf(name, bases, `the pattern ${name}`))
    }
  }
  return patterns
}

/** A block's codes make one break of all the IUPAC codes, so the letters come from its text. */
async function* patternsIn(file: string, { signal, onWarning }: ReadOptions): AsyncGenerator<Pattern> {
  for await (const block of readSequences(file, { signal, onWarning, keepText: true })) {
    for (let record = 0; record < block.count; record++) {
      const [, ...lines] = block
        .text!.copy(record)
        .toString()
        .split(/[\r\n]+/)
      const letters = lines
        .filter((line) => !/^\s*[#;]/.test(line))
        .join('')
        .replace(/\s/g, '')
      const label = recordLabel(sourceName(file), block, record)
      yield patternOf(block.names.copy(record).toString(), letters.slice(0, basesIn(block, record)), label)
    }
  }
}

function patternOf(name: string, letters: string, label: string): Pattern {
  const masks = Uint8Array.from(letters, (letter) => MASKS[letter.charCodeAt(0)] ?? 0)
  const bad = masks.indexOf(0)
  if (bad >= 0)
    throw badInput(`${label} has ${describeByte(letters.charCodeAt(bad))}, which is no IUPAC code for bases`)
  if (masks.length < MIN_PATTERN_BASES)
    throw badInput(`${label} has ${masks.length} bases, and a search needs ${MIN_PATTERN_BASES}`)
  return { name, masks }
}

/** The pattern as the other strand has it. */
export function reversedMasks(masks: Uint8Array): Uint8Array {
  return masks.map((mask) => ((mask & 1) << 3) | ((mask & 2) << 1) | ((mask & 4) >> 1) | (mask >> 3)).reverse()
}
