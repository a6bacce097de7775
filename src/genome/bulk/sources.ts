import { basename } from 'node:path'
import { checkClassName } from '../../engine/classes.js'
import { badOption, StoreError } from '../../errors.js'
import type { SequenceSource } from '../reader/read-sequences.js'
import type { SequenceRecord, SequenceRecords } from '../reader/records.js'

/** Paths of FASTA or FASTQ files (`-` is stdin), or sequences in memory. */
export type IndexSources = string | readonly (string | SequenceRecord)[] | SequenceRecords

export interface ClassOptions {
  /** Put everything in this one class. By default each file is a class, and sequences in memory are `sequences`. */
  class?: string
  /** Make each sequence a class. */
  classPerSequence?: boolean
  /** Add to a class that exists. */
  append?: boolean
  /** Replace a class that exists. */
  replace?: boolean
}

export interface NamedSource {
  source: SequenceSource
  /** Undefined if each sequence is a class. */
  className: string | undefined
}

const SUFFIXES = /(\.(fa|fas|fasta|fna|ffn|frn|fsa|mfa|seq|fq|fastq))?(\.(gz|bgz|bgzf))?$/i

/** Names the class of each source. Two files of one name are refused unless the options say what is meant. */
export function nameSources(sources: IndexSources, options: ClassOptions): NamedSource[] {
  if (options.append && options.replace) throw badOption('append and replace cannot both be given')
  if (options.class !== undefined && options.classPerSequence) {
    throw badOption('a class name and a class for each sequence cannot both be given')
  }
  const listed = listSources(sources)
  if (listed.length === 0) throw badOption('there is nothing to index')
  if (listed.indexOf('-') !== listed.lastIndexOf('-')) throw badOption('stdin can be read only once')
  if (options.classPerSequence) return listed.map((source) => ({ source, className: undefined }))

  const named = listed.map((source) => ({ source, className: checkClassName(options.class ?? defaultName(source)) }))
  if (options.class !== undefined || options.append) return named
  const last = new Map(named.map((item) => [item.className, item]))
  const clash = named.find((item) => last.get(item.className) !== item)
  if (!clash || options.replace) return named.filter((item) => last.get(item.className) === item)
  const files = [clash, last.get(clash.className)!].map(({ source }) =>
    typeof source === 'string' ? source : 'memory',
  )
  const advice = 'use --append to join them, or --replace to keep the last'
  throw new StoreError(
    'LEARNED_CLASS_EXISTS',
    `${files.join(' and ')} would both be class ${clash.className}: ${advice}`,
  )
}

function listSources(sources: IndexSources): SequenceSource[] {
  if (typeof sources === 'string') return [sources]
  const isIterable = Symbol.iterator in Object(sources) || Symbol.asyncIterator in Object(sources)
  if (!isIterable) throw badOption('index takes a path, or a list of paths or of { name, sequence } records')
  if (!Array.isArray(sources)) return [sources as SequenceRecords]
  const files = sources.filter((source) => typeof source === 'string')
  const records = sources.filter((source) => typeof source !== 'string') as SequenceRecord[]
  return records.length > 0 ? [...files, records] : files
}

function defaultName(source: SequenceSource): string {
  if (typeof source !== 'string') return 'sequences'
  return source === '-' ? 'stdin' : basename(source).replace(SUFFIXES, '') || basename(source)
}
