// Our `classify` and Kraken 2, and how well each labels reads whose ids tell the truth.
import assert from 'node:assert/strict'
import { createReadStream, writeFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import type { Bench, Contender } from '../bench.js'
import { lazy, remove, scratch } from '../cache.js'
import { FOREIGN } from '../data/classes.js'
import { trueLabel } from '../data/reads.js'
import { FIRST_TAXON, krakenDatabase, type ReferenceSet } from '../data/references.js'
import { type Argv, learnedLevel, run } from '../programs.js'
import { timeCommand } from '../timing.js'

/** Percentages. A tie, which Kraken 2 gives to an ancestor, is labelled, but neither right nor wrong. */
export interface Accuracy {
  /** Of the reads that have a class. */
  labelled: number
  right: number
  /** Of the reads that were given one class. */
  precision: number
  foreign: number
}

/** A command that lacks only its reads, the classes that its lines can name, and its database. */
export type Classifier = () => Promise<{ argv: Argv; classes: string[]; db: string }>
export type Input = () => Promise<Argv>

export const KRAKEN = 'Kraken 2'

export async function indexed({ threads }: Bench, input: Argv): Promise<string> {
  const db = scratch('classes.db')
  await run([...learnedLevel, 'index', db, ...input, '-t', threads])
  return db
}

export function classifying({ threads }: Bench, db: string): Argv {
  return [...learnedLevel, 'classify', db, '-t', threads]
}

/** It has the tree that Kraken 2 has. */
export function oursFor(bench: Bench, set: () => Promise<ReferenceSet>, flags: Argv = []): Classifier {
  return lazy(async () => {
    const { references } = await set()
    const db = await indexed(bench, [...references.map(({ path }) => path), ...flags])
    const lineages = scratch('lineages.tsv')
    writeFileSync(lineages, references.map(({ name, species }) => `${name}\t${species}\n`).join(''))
    await run([...learnedLevel, 'taxonomy', db, lineages])
    await run([...learnedLevel, 'compact', db])
    return { argv: classifying(bench, db), classes: references.map(({ name }) => name), db }
  })
}

export function krakenFor({ threads }: Bench, set: () => Promise<ReferenceSet>): Classifier {
  return lazy(async () => {
    const db = await krakenDatabase(await set())
    const classes = (await set()).references.map(({ name }) => name)
    return { argv: ['kraken2', '--db', db, '--threads', threads], classes, db }
  })
}

/** A run that must give the right class to `leastRight` percent of the reads that have one, and label most of them. */
export function timed(classifier: Classifier, input: Input, leastRight: number): Contender {
  return async () => {
    const { argv, classes } = await classifier()
    const stdout = scratch('lines.tsv')
    const check = async (): Promise<void> => {
      const accuracy = await accuracyOf(stdout, classes)
      const { labelled, right, precision, foreign } = accuracy
      assert.ok(labelled > 70 && right >= leastRight && precision > 50 && foreign < 1, JSON.stringify(accuracy))
    }
    return await timeCommand([...argv, ...(await input())], check, { stdout })
  }
}

export async function measure(classifier: Classifier, input: Input): Promise<Accuracy> {
  const { argv, classes } = await classifier()
  const stdout = scratch('lines.tsv')
  await run([...argv, ...(await input())], { stdout })
  return accuracyOf(stdout, classes)
}

/** Reads and removes our output or Kraken 2's. */
async function accuracyOf(path: string, classes: string[]): Promise<Accuracy> {
  const known = new Set(classes)
  const reads = { native: 0, labelled: 0, right: 0, wrong: 0, foreign: 0, foreignLabelled: 0 }
  for await (const line of createInterface(createReadStream(path, 'latin1'))) {
    const [status, id, given] = line.split('\t', 3)
    const label = /^\d+$/.test(given) ? classes[Number(given) - FIRST_TAXON] : given
    const truth = trueLabel(id)
    reads[truth === FOREIGN ? 'foreign' : 'native']++
    if (status === 'U') continue
    reads[truth === FOREIGN ? 'foreignLabelled' : 'labelled']++
    if (known.has(label)) reads[label === truth ? 'right' : 'wrong']++
  }
  remove(path)
  return {
    labelled: (100 * reads.labelled) / reads.native,
    right: (100 * reads.right) / reads.native,
    precision: (100 * reads.right) / (reads.right + reads.wrong),
    foreign: (100 * reads.foreignLabelled) / Math.max(1, reads.foreign),
  }
}
