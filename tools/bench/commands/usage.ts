// What a command takes besides time on the clock.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { remove, scratch } from '../cache.js'
import { type Argv, need, type RunOptions } from '../programs.js'
import { timeCommand, type Timing } from '../timing.js'

const POLL_MILLISECONDS = 10

/** As `timeCommand`, but the seconds are those of all its threads on a processor, in the program or the kernel. */
export async function processorTime(
  argv: Argv,
  check: (printed: string) => unknown,
  options?: RunOptions,
): Promise<Timing> {
  need(String(argv[0]))
  const usage = scratch('usage')
  const { peakBytes } = await timeCommand(['time', '-f', '%U %S', '-o', usage, ...argv], check, options)
  const [user, system] = readFileSync(usage, 'utf8').split(' ').map(Number)
  remove(usage)
  return { seconds: user + system, peakBytes }
}

/** The most that a command's open files without a name come to. */
export async function peakScratchBytes([program, ...rest]: Argv): Promise<number> {
  const child = spawn(String(program), rest.map(String), { stdio: 'ignore' })
  let peak = 0
  const poll = setInterval(() => (peak = Math.max(peak, namelessBytes(`/proc/${child.pid}/fd`))), POLL_MILLISECONDS)
  await once(child, 'exit').finally(() => clearInterval(poll))
  assert.equal(child.exitCode, 0)
  return peak
}

function namelessBytes(descriptors: string): number {
  const files = readdirSync(descriptors).map((name) => statSync(join(descriptors, name), { throwIfNoEntry: false }))
  return files.reduce((sum, file) => sum + (file?.isFile() && file.nlink === 0 ? file.size : 0), 0)
}
