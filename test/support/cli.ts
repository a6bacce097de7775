import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'

export const MAIN = fileURLToPath(new URL('../../bundle/cli.js', import.meta.url))

/** Runs a program to its end, whatever its exit status. */
export function run(program, args, input = '') {
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(program, args, { maxBuffer: 1 << 29 }, (_, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    )
    child.stdin.on('error', () => {}).end(input)
  })
}

export function cli(args, input?) {
  return run(process.execPath, [MAIN, ...args.map(String)], input)
}

/** The output of a command that must succeed in silence. */
export async function outputOf(args, input?) {
  const { status, stdout, stderr } = await cli(args, input)
  if (status !== 0 || stderr !== '') throw new Error(`${args.join(' ')} gave status ${status}: ${stderr}`)
  return stdout
}
