// The two ways to take a time. Each demands a check, which runs once the clock has stopped and throws at a wrong answer.
import { readFileSync } from 'node:fs'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout } from 'node:timers/promises'
import { remove, scratch } from './cache.js'
import { type Argv, launch, need, type RunOptions } from './programs.js'

export interface Timing {
  seconds: number
  peakBytes?: number
  /** How many operations the time covers, where the contender decides that and not the race. */
  operations?: number
}

export async function timeCall<T>(work: () => T | Promise<T>, check: (answer: T) => unknown): Promise<Timing> {
  const start = performance.now()
  const answer = await work()
  const seconds = (performance.now() - start) / 1000
  await check(answer)
  return { seconds }
}

/** Times a whole process, and takes its peak resident memory from GNU time. */
export async function timeCommand(
  argv: Argv,
  check: (stdout: string) => unknown,
  options: RunOptions = {},
): Promise<Timing> {
  for (const program of ['time', String(argv[0])]) need(program)
  const usage = scratch('usage')
  const { seconds } = await timeCall(() => launch(['time', '-f', '%M', '-o', usage, ...argv], options), check)
  const peakBytes = Number(readFileSync(usage, 'utf8')) * 1024
  remove(usage)
  return { seconds, peakBytes }
}

/** The longest that a timer is kept waiting during some work, in seconds. */
export async function longestHold(work: () => Promise<unknown>): Promise<number> {
  const delays = monitorEventLoopDelay({ resolution: 1 })
  delays.enable()
  // A delay is measured from one tick to the next.
  await setTimeout(5)
  await work()
  await setTimeout(5)
  delays.disable()
  return delays.max / 1e9
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}
