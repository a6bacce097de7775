// Node opens and reads files on a few threads, where a wait for the other end of a pipe cannot be interrupted and keeps
// the process from exiting. So pipes are opened without waiting, and then left to the event loop, as sockets are.
import { constants, openSync, type Stats } from 'node:fs'
import type { Socket } from 'node:net'
import { setTimeout } from 'node:timers/promises'
import { hasCode } from '../errors.js'

const RETRY_MILLISECONDS = 20

/** Only on Linux does the event loop learn when a named pipe's writer has gone, and not before one has come. */
export function isReadablePipe(stats: Stats): boolean {
  return process.platform === 'linux' && stats.isFIFO()
}

export async function readPipe(path: string): Promise<Socket> {
  const { Socket } = await import('node:net')
  return new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false })
}

/** Resolves once the pipe has a reader, of which the system gives no notice. */
export async function writePipe(path: string, signal: AbortSignal): Promise<Socket> {
  const { Socket } = await import('node:net')
  for (;;) {
    try {
      return new Socket({ fd: openSync(path, constants.O_WRONLY | constants.O_NONBLOCK), readable: false, signal })
    } catch (error) {
      if (!hasCode(error, 'ENXIO')) throw error
    }
    await setTimeout(RETRY_MILLISECONDS, undefined, { signal })
  }
}
