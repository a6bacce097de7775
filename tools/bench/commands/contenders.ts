// Contenders that several suites of commands share.
import assert from 'node:assert/strict'
import type { Contender } from '../bench.js'
import { type Argv, learnedLevel } from '../programs.js'
import { timeCommand } from '../timing.js'
import { type Counting, trueAnswers } from './jellyfish.js'

/** A pipeline that adds up the counts of `KMER COUNT` lines. */
export const SUM_OF_COUNTS = `awk '{ sum += $2 } END { print sum }'`

export const emptyNode: Contender = () => timeCommand([process.execPath, '-e', '0'], (out) => assert.equal(out, ''))

/** A command that must print `expected`, after going `through` a pipeline if one is given. */
export function printing(prepare: () => Promise<[argv: Argv, expected: string]>, through?: string): Contender {
  return async () => {
    const [argv, expected] = await prepare()
    return await timeCommand(argv, (printed) => assert.equal(printed, expected), { through })
  }
}

/** Our `query -s`, which must print what Jellyfish's does. */
export function querying(
  db: () => Promise<string>,
  counting: () => Promise<Counting>,
  queries: () => Promise<string>,
): Contender {
  return printing(async () => {
    const [input, file] = [await counting(), await queries()]
    return [[...learnedLevel, 'query', await db(), '-s', file, '-t', input.threads], await trueAnswers(input, file)]
  }, 'cksum')
}
