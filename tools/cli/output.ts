import { addAbortListener } from 'node:events'
import { prepareOutput, StoreError } from '../../src/index.js'

/** Aborted by Ctrl-C while a job runs. It also ends any wait for the reader of stdout. */
export const interrupt = new AbortController()

/** Writes to stdout, and waits while its reader is behind. */
export async function print(data: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(data)) await unlessInterrupted((done) => process.stdout.once('drain', done))
}

/** Writes chunks to stdout, each in full before the next is asked for, so that their maker may reuse its buffers. */
export async function printAll(chunks: AsyncIterable<Uint8Array>): Promise<void> {
  for await (const chunk of chunks) await unlessInterrupted((done) => process.stdout.write(chunk, done))
}

function unlessInterrupted(start: (done: () => void) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(interrupt.signal, () => reject(new StoreError('LEVEL_ABORTED', 'interrupted')))
    start(() => {
      listener[Symbol.dispose]()
      resolve()
    })
  })
}

/** Checks the path of a small output before any work is done, and returns what writes it. `-` is stdout. */
export async function saverFor(path: string, store: string): Promise<(text: string) => Promise<void>> {
  return path === '-' ? print : prepareOutput(path, store)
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
  // What waits for a stalled reader would keep the process alive.
  if (interrupt.signal.aborted && process.stdout.writableLength + process.stderr.writableLength > 0) process.exit()
}

/** Messages quote file names and input, which must neither break the line nor drive the terminal. */
export function oneLine(message: string): string {
  return message.replace(/\p{Cc}+/gu, ' ')
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') fail(error)
  process.exit()
})
