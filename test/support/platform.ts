import { spawnSync } from 'node:child_process'
import test from 'ava'

export const succeeds = (...command) => spawnSync(command[0], command.slice(1)).status === 0

/** Declares tests that are reported as skipped, with the reason, where they cannot run. */
export function testIf(possible, reason, declare = test) {
  return possible ? declare : (title, body) => declare.skip(`${title} (skipped: ${reason})`, body)
}

const canTrace = succeeds('strace', '-o', '/dev/null', 'true')

export const testWithStrace = testIf(canTrace, 'strace is not installed, or may not trace')

/** Arguments for strace, before a command, that make every lock on these files fail with the error `code`. */
export function failingLocks(code, paths) {
  const only = paths.flatMap((path) => ['-P', path])
  return ['-f', '-qq', '-o', '/dev/null', '-e', 'trace=fcntl', '-e', `inject=fcntl:error=${code}`, ...only]
}
