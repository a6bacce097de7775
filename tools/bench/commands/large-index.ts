import assert from 'node:assert/strict'
import { readdirSync, statfsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { cacheFolder } from '../cache.js'
import type { LargeGenome } from '../data/large.js'
import { type Argv, learnedLevel, run } from '../programs.js'
import { timeCommand, type Timing } from '../timing.js'

export const MEMORY = '2G'
const POLL_MILLISECONDS = 200

export interface LargeIndex extends Timing {
  peakBytes: number
  bytes: number
  /** The most that the file system's free space fell by, which takes in the nameless scratch files. */
  peakDiskBytes: number
}

export function bytesOf(store: string): number {
  return readdirSync(store).reduce((sum, name) => sum + statSync(join(store, name)).size, 0)
}

/** Indexes a genome within `MEMORY`, and checks every position of a sample of its k-mers. */
export async function indexLarge(genome: LargeGenome, db: string, threads: number): Promise<LargeIndex> {
  const { kmers, places } = await genome.truth()
  const check = async (): Promise<void> => {
    const bed = await run([...learnedLevel, 'query', db, '--positions', '--memory', MEMORY, ...kmers])
    const found = bed.trimEnd().replace(/^(\S+)\t(\d+)\t\d+\t(\w+)\t0\t(.).*/gm, '$1 $2 $3 $4')
    assert.ok(found.split('\n').sort().join() === places.join(), 'the positions differ from those in the FASTA')
  }
  const before = freeBytes()
  let least = before
  const poll = setInterval(() => (least = Math.min(least, freeBytes())), POLL_MILLISECONDS)
  try {
    const { seconds, peakBytes = NaN } = await timeCommand(indexCommand(db, genome.path, threads), check)
    return { seconds, peakBytes, bytes: bytesOf(db), peakDiskBytes: before - least }
  } finally {
    clearInterval(poll)
  }
}

export function indexCommand(db: string, file: string, threads: number, memory = MEMORY): Argv {
  return [...learnedLevel, 'index', db, file, '--memory', memory, '-t', threads]
}

function freeBytes(): number {
  const { bavail, bsize } = statfsSync(cacheFolder)
  return bavail * bsize
}
