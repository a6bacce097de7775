import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import test from 'ava'
import { MAIN, run } from '../support/cli.js'
import { scratchPath } from '../support/scratch.js'

export const onLinux = process.platform === 'linux' ? test.serial : test.serial.skip

/** Only so that a command that hangs fails its test. */
const PATIENCE = { timeout: 60_000, killSignal: 'SIGKILL' } as const

export function namedPipe(path = scratchPath('pipe')) {
  execFileSync('mkfifo', [path])
  return path
}

/** Runs a line of bash in which `ll` is the command, and the values are `$1`, `$2` and so on. */
export function shell(line, ...values) {
  const command = `ll() { timeout -s KILL 60 '${process.execPath}' '${MAIN}' "$@"; }`
  return run('bash', ['--norc', '-c', `${command}; ${line}`, 'bash', ...values])
}

/** Starts Node. Its stdout is left unread. */
export function started(args) {
  const child = spawn(process.execPath, args, PATIENCE)
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)])
  return { child, ended: ended.then(([[status], stderr]) => ({ status, stderr })) }
}
