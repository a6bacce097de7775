// Where an output's path leads, and where it must not.
import { type BigIntStats, fstatSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path'
import { badOption } from '../errors.js'

/** Where Linux gives up too. */
const MAX_LINKS = 40

const OTHER_COMPRESSION = 'zst|zstd|xz|lzma|lz|lz4|bz|bz2|br|z|bgz|bgzf|zip|7z|tar|tgz'
const OTHER_FORMATS = 'bam|ubam|sam|cram|sra|xls|xlsx|ods|parquet|png|jpg|jpeg|gif|tif|tiff|eps|pdf'
const UNWRITTEN = new RegExp(`\\.(${OTHER_COMPRESSION}|${OTHER_FORMATS})(\\.gz)?$`, 'i')

export function isGzipName(name: string): boolean {
  return /\.(gz|gzip|svgz)$/i.test(name)
}

export function checkOutputName(name: string): void {
  const [ending] = UNWRITTEN.exec(name) ?? []
  if (ending === undefined) return
  throw badOption(`${name} cannot be written as ${ending}: outputs are text, or gzip if their name ends in .gz`)
}

/** Refuses outputs that would harm the store in `folder`, an input or each other, and names of other formats. */
export function checkOutputs(outputs: readonly string[], folder: string, inputs: readonly string[] = []): void {
  const taken = new Map(inputs.map((path) => [identity(path), 'an input']))
  for (const path of outputs) {
    checkOutputName(path)
    if (isInside(folder, path)) throw badOption(`${path} is inside the store ${folder}; write it somewhere else`)
    const file = identity(path)
    if (file !== undefined && taken.has(file)) throw badOption(`${path} would overwrite ${taken.get(file)}`)
    if (standardStreamAt(path) === undefined) taken.set(file, 'another output')
  }
}

/** A path, and then each that its links lead to, all in their real folders. The last need not exist. */
export function linkChain(path: string): string[] {
  const chain: string[] = []
  while (chain.length < MAX_LINKS) {
    // Only the system's own call takes `link/..` as the system will.
    const folder = realpathSync.native(dirname(path))
    const step = join(folder, basename(path))
    chain.push(step)
    if (!lstatSync(step, { throwIfNoEntry: false })?.isSymbolicLink()) return chain
    const target = readlinkSync(step)
    path = isAbsolute(target) ? target : folder + sep + target
  }
  throw new Error('ELOOP: too many symbolic links')
}

/** Stdout or stderr, if the path is that stream or the file that it goes to. */
export function standardStreamAt(path: string): NodeJS.WriteStream | undefined {
  const stats = statsOf(path)
  if (isSame(stats, statsOf(1))) return process.stdout
  return isSame(stats, statsOf(2)) ? process.stderr : undefined
}

/** The open descriptor that a chain passes through, as `/dev/fd/3` does. */
export function descriptorIn(chain: string[]): { fd: number; isOwn: boolean } | undefined {
  for (const path of chain) {
    const match = /^\/(?:dev|proc\/(\d+)(?:\/task\/\d+)?)\/fd\/(\d+)$/.exec(path)
    if (match) return { fd: Number(match[2]), isOwn: match[1] === undefined || Number(match[1]) === process.pid }
  }
  return undefined
}

/** Whether `path` is the folder or lies within it, by any spelling. */
export function isInside(folder: string, path: string): boolean {
  const outer = statsOf(folder)
  let place = destinationOf(path) ?? resolve(path)
  for (; place !== dirname(place); place = dirname(place)) {
    if (isSame(statsOf(place), outer)) return true
  }
  return false
}

/** The same for every spelling of a file or pipe. Devices, which any number may share, have none. */
function identity(path: string): string | undefined {
  const stats = statsOf(path === '-' ? 0 : path)
  if (stats === undefined) return destinationOf(path)
  return stats.isFile() || stats.isFIFO() ? `${stats.dev}:${stats.ino}` : undefined
}

function isSame(a: BigIntStats | undefined, b: BigIntStats | undefined): boolean {
  // Windows gives every pipe and console the number 0.
  return a !== undefined && b !== undefined && a.ino !== 0n && a.ino === b.ino && a.dev === b.dev
}

function destinationOf(path: string): string | undefined {
  return ifReachable(() => linkChain(path).at(-1))
}

function statsOf(file: string | number): BigIntStats | undefined {
  const options = { bigint: true } as const
  return ifReachable(() => (typeof file === 'number' ? fstatSync(file, options) : statSync(file, options)))
}

function ifReachable<T>(look: () => T): T | undefined {
  try {
    return look()
  } catch {
    return undefined // Opening it reports the cause.
  }
}
