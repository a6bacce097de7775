import { once } from 'node:events'

/** Writes to stdout, and waits while its reader is behind. */
export async function print(data: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(data)) await once(process.stdout, 'drain')
}

/** Writes chunks to stdout, each in full before the next is asked for, so that their maker may reuse its buffers. */
export async function printAll(chunks: AsyncIterable<Uint8Array>): Promise<void> {
  for await (const chunk of chunks) await new Promise((resolve) => process.stdout.write(chunk, resolve))
}

/** Writes a small output file: to stdout for `-`, and compressed if its name ends in `.gz`. */
export async function save(path: string, text: string): Promise<void> {
  if (path === '-') return print(text)
  const file = await (await import('../../src/codec/output.js')).OutputFile.create(path)
  await file.write(Buffer.from(text))
  await file.finish()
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
export function oneLine(message: string): string {
  return message.replace(/\p{Cc}+/gu, ' ')
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(error)
  process.exit()
})
