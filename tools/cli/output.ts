import { once } from 'node:events'

/** Writes to stdout, and waits while its reader is behind. */
export async function print(data: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(data)) await once(process.stdout, 'drain')
}

export function warn(message: string): void {
  process.stderr.write(`learned-level: ${oneLine(message)}\n`)
}

/** Reports a failure as one line that names its cause. */
export function fail(error: unknown): void {
  const { code, cause, message } = error as NodeJS.ErrnoException
  const wrapped = code === 'LEVEL_DATABASE_NOT_OPEN' || code === 'LEVEL_DATABASE_NOT_CLOSED'
  if (wrapped && cause !== undefined) return fail(cause)
  warn(code === 'LEVEL_ABORTED' ? 'interrupted' : message)
  process.exitCode = code === 'LEVEL_ABORTED' ? 130 : 1
}

/** Messages quote file names and input, which must neither break the line nor drive the terminal. */
function oneLine(message: string): string {
  return message.replace(/\p{Cc}+/gu, ' ')
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(error)
  process.exit()
})
