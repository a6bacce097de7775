// The names of the files in a store's folder. Anything named otherwise is not ours, and is never touched.
import { join } from 'node:path'
import { disk, type OpenFile, removeGarbage } from './disk.js'

export const MANIFEST = 'manifest.pb'
/** A second copy, read only by repair. */
export const MANIFEST_COPY = 'manifest-copy.pb'
export const LOCK_FOLDER = 'writer.lock'

/** A journal's number is the sequence of its first record; a model has its table's; the rest share one counter. */
export type FileKind = 'table' | 'model' | 'pages' | 'spill' | 'journal'

export interface NumberedFile {
  number: number
  kind: FileKind
}

export function pathOf(folder: string, number: number, kind: FileKind): string {
  return join(folder, `${String(number).padStart(6, '0')}.${kind}`)
}

export function parseName(name: string): NumberedFile | undefined {
  const match = /^(\d{6}|[1-9]\d{6,14})\.(table|model|pages|spill|journal)$/.exec(name)
  return match ? { number: Number(match[1]), kind: match[2] as FileKind } : undefined
}

/** The numbers of a folder's journals, in order. A store that was closed has none. */
export function journalsIn(folder: string): number[] {
  return (disk.list(folder) ?? [])
    .map(parseName)
    .flatMap((file) => (file?.kind === 'journal' ? [file.number] : []))
    .sort((a, b) => a - b)
}

/** Whether this is what `draftOf` calls one of our files. */
export function isDraft(name: string): boolean {
  const base = name.replace(/\.draft$/, '')
  return base !== name && (base === MANIFEST || base === MANIFEST_COPY || parseName(base) !== undefined)
}

/** Where repair keeps a damaged file. Only `destroy` removes it. */
export function asideOf(path: string): string {
  return `${path}.damaged`
}

export function isAside(name: string): boolean {
  return name.endsWith('.damaged') && parseName(name.slice(0, -'.damaged'.length)) !== undefined
}

/** Where new files go. Any thread may take a number from the shared counter, and none is used twice. */
export interface FileSpace {
  folder: string
  nextFile: Int32Array
  /** Whether tables are compressed where that gains. */
  compresses?: boolean
}

export function takeFileNumber(space: FileSpace): number {
  return Atomics.add(space.nextFile, 0, 1)
}

/** A file that has no name once it is open, so that not even a crash leaves it behind. */
export function scratchFile(space: FileSpace): OpenFile {
  const file = disk.create(pathOf(space.folder, takeFileNumber(space), 'spill'))
  removeGarbage(file.path)
  return file
}
