import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

/** The Debian package of each program that is not named after it. */
const PACKAGES: Record<string, string> = {
  art_illumina: 'art-nextgen-simulation-tools',
  fincore: 'util-linux-extra',
  kmc_tools: 'kmc',
  'kraken2-build': 'kraken2',
  xz: 'xz-utils',
}

/** The start of our own command line, as `npx learned-level` runs it. */
export const learnedLevel = [process.execPath, fileURLToPath(new URL('../../bundle/cli.js', import.meta.url))]

export class MissingProgram extends Error {
  constructor(program: string) {
    super(`${program} is missing; install it with: apt-get install ${PACKAGES[program] ?? program}`)
  }
}

export function need(program: string): void {
  if (spawnSync('which', [program]).status !== 0) throw new MissingProgram(program)
}

export type Argv = (string | number)[]

export interface RunOptions {
  cwd?: string
  /** A file to read as stdin. */
  stdin?: string
  /** A file that takes stdout, which is then not returned. */
  stdout?: string
  /** A shell pipeline that condenses stdout, such as `wc -l`. */
  through?: string
  /** Returns what was printed to stderr instead. */
  stderr?: boolean
}

/** Runs a program to its end and returns what it printed. A failure throws with the end of its stderr. */
export async function run(argv: Argv, options: RunOptions = {}): Promise<string> {
  need(String(argv[0]))
  return await launch(argv, options)
}

/** As `run`, for a program that is known to be there. */
export async function launch(argv: Argv, { cwd, stdin, stdout, through, stderr }: RunOptions): Promise<string> {
  const shell = through === undefined ? [] : ['bash', '-o', 'pipefail', '-c', `"$@" | ${through}`, 'bash']
  const [program, ...rest] = [...shell, ...argv.map(String)]
  const input = stdin === undefined ? 'ignore' : openSync(stdin, 'r')
  const output = stdout === undefined ? 'pipe' : openSync(stdout, 'w')
  const child = spawn(program, rest, { cwd, stdio: [input, output, 'pipe'] })
  for (const file of [input, output]) if (typeof file === 'number') closeSync(file)
  const [printed, complaint] = await Promise.all([
    child.stdout ? text(child.stdout) : '',
    text(child.stderr!),
    once(child, 'close'),
  ])
  if (child.exitCode === 0) return stderr ? complaint : printed
  throw new Error(`${argv.join(' ')} ended with ${child.exitCode ?? child.signalCode}: ${complaint.trim().slice(-800)}`)
}
