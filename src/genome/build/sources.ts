import { basename, dirname, resolve, sep } from 'node:path'
import { checkClassName } from '../../class-names.js'
import { badInput, badOption, StoreError } from '../../errors.js'
import { listSources, type SequenceSource, type SequenceSources, sourceName } from '../sequence/read-sequences.js'

export type IndexSources = SequenceSources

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

/** Names the class of each source. Files of one name are told apart by their folders, unless they add to that class. */
export function nameSources(
  sources: IndexSources,
  options: ClassOptions,
  isClass: (name: string) => boolean,
): NamedSource[] {
  if (options.append && options.replace) throw badOption('append and replace cannot both be given')
  if (options.class !== undefined && options.classPerSequence) {
    throw badOption('a class name and a class for each sequence cannot both be given')
  }
  const listed = listSources(sources)
  if (listed.length === 0) throw badOption('there is nothing to index')
  if (options.classPerSequence) return listed.map((source) => ({ source, className: undefined }))

  const named = listed.map((source) => ({ source, className: checkClassName(options.class ?? defaultName(source)) }))
  if (options.class !== undefined) return named
  const groups = new Map<string, NamedSource[]>()
  for (const item of named) {
    if (!groups.has(item.className)) groups.set(item.className, [])
    groups.get(item.className)!.push(item)
  }
  for (const [name, group] of groups) {
    const mayJoin = options.append === true
    if (group.length > 1 && !(mayJoin && isClass(name))) addFolders(group, mayJoin)
  }
  return named
}

/** Puts before each class name the fewest folders of its file that make all the names differ. */
function addFolders(group: NamedSource[], mayJoin: boolean): void {
  const folders = group.map(({ source }) => foldersOf(source))
  if (!mayJoin) refuseSharedFolder(group, folders)
  const distinct = (lists: string[][]): number => new Set(lists.map((names) => names.join('/'))).size
  let prefixes: string[][] = folders.map(() => [])
  for (let depth = 1; distinct(prefixes) < distinct(folders); depth++) {
    prefixes = folders.map((names) => names.slice(-depth))
  }
  for (const [place, item] of group.entries()) {
    item.className = checkClassName([...prefixes[place], item.className].join('/'))
  }
}

function refuseSharedFolder(group: NamedSource[], folders: string[][]): void {
  const seen = new Map<string, SequenceSource>()
  for (const [place, { source, className }] of group.entries()) {
    const folder = folders[place].join('/')
    const earlier = seen.get(folder)
    seen.set(folder, source)
    if (earlier === undefined) continue
    const files = `${sourceName(earlier)} and ${sourceName(source)}`
    const advice = 'index each by itself with its own --class NAME, or both with one if they are one sample'
    throw new StoreError('LEARNED_CLASS_EXISTS', `${files} would both be class ${className}: ${advice}`)
  }
}

/** Refuses a load that has no record, or that would replace a class with none. `filled` are the sources that had some. */
export function refuseEmptyLoad(sources: NamedSource[], filled: Set<NamedSource>, replaced: { name: string }[]): void {
  const lack = ({ source }: NamedSource): string => `${sourceName(source)} has no FASTA or FASTQ records`
  if (filled.size === 0) {
    throw badInput(`${lack(sources[0])}${sources.length > 1 ? ', nor has any other' : ''}`)
  }
  const emptied = new Set<string | undefined>(replaced.map(({ name }) => name))
  for (const { className } of filled) emptied.delete(className)
  const empty = sources.find(({ className }) => emptied.has(className))
  if (empty) throw badInput(`${lack(empty)} to replace class ${empty.className} with`)
}

function foldersOf(source: SequenceSource): string[] {
  if (typeof source !== 'string' || source === '-') return []
  return dirname(resolve(source)).split(sep).filter(Boolean)
}

function defaultName(source: SequenceSource): string {
  if (typeof source !== 'string') return 'sequences'
  return source === '-' ? 'stdin' : basename(source).replace(SUFFIXES, '') || basename(source)
}
