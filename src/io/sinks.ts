import { randomUUID } from 'node:crypto'
import { fstatSync, rmSync, statSync, writeFile } from 'node:fs'
import { open, rename, rm, type FileHandle } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { Writable } from 'node:stream'
import { promisify } from 'node:util'
import { descriptorIn, linkChain, standardStreamAt } from './output-paths.js'
import { writePipe } from './pipes.js'

/** Where an output's bytes go. Its calls are made one at a time, but for `close`, which may come at any. */
export interface Sink {
  write(data: Uint8Array): Promise<void>
  close?(): Promise<void> | void
  /** After `close`, a draft either takes its name or is removed. */
  publish?(): Promise<void>
  remove?(): Promise<void>
}

/** Unfinished files. A command exits at once when the reader of its stdout has gone. */
const drafts = new Set<string>()
process.on('exit', () => drafts.forEach((draft) => rmSync(draft, { force: true })))

/** A file is replaced by way of a draft. A stream, pipe or device is added to. */
export async function openSink(path: string): Promise<Sink> {
  const stream = standardStreamAt(path)
  if (stream) return streamSink(stream)
  const existing = statSync(path, { throwIfNoEntry: false })
  if (existing?.isFIFO()) return pipeSink(path)
  const isFile = existing ? existing.isFile() : !path.endsWith('/')
  const chain = isFile || existing?.isSocket() ? linkChain(path) : []
  const descriptor = descriptorIn(chain)
  if (descriptor?.isOwn) return descriptorSink(descriptor.fd)
  if (descriptor || !isFile) return fileSink(await open(path, 'a'))
  return draftSink(chain.at(-1)!, existing?.mode)
}

async function draftSink(path: string, mode: number | undefined): Promise<Sink> {
  const draft = join(dirname(path), `.${basename(path)}.${randomUUID().slice(0, 8)}`)
  const file = await open(draft, 'wx', mode)
  drafts.add(draft)
  return {
    ...fileSink(file),
    async publish() {
      await rename(draft, path)
      drafts.delete(draft)
    },
    async remove() {
      if (drafts.delete(draft)) await rm(draft, { force: true })
    },
  }
}

function fileSink(file: FileHandle): Sink {
  return { write: (data) => file.writeFile(data), close: () => file.close() }
}

/** Opening it afresh would give it a second offset, and its owner's next write would land on this output. */
function descriptorSink(fd: number): Sink {
  fstatSync(fd) // Fails now, not after the work, if it is not open.
  return { write: (data) => promisify(writeFile)(fd, data) }
}

/** Does not wait for the reader, who may first want another output to be opened. */
function pipeSink(path: string): Sink {
  const closed = new AbortController()
  const opening = writePipe(path, closed.signal).then((pipe) => streamSink(pipe))
  opening.catch(() => {}) // The first write throws it.
  return { write: async (data) => (await opening).write(data), close: () => closed.abort() }
}

function streamSink(stream: Writable): Sink {
  const write = (data: Uint8Array): Promise<void> =>
    new Promise((resolve, reject) => {
      stream.write(data, (error) => {
        if (!error) return resolve()
        // The same error follows as an event, which would be an uncaught one.
        stream.once('error', () => {})
        reject(error)
      })
    })
  return { write }
}
