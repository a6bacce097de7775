import { readdirSync, readFileSync, statSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { untilAborted } from '../../codec/abortable.js'
import { Input } from '../../codec/input.js'
import { checkedName, type Document } from '../document.js'
import type { ColumnOptions } from './columns.js'
import { FASTTEXT_LABEL, fastTextLines, type Format, jsonLines } from './format.js'
import { badInput, MAX_DOCUMENT_BYTES, textLines, TOO_LONG } from './lines.js'

export interface LabelledOptions extends ColumnOptions {
  signal?: AbortSignal
}

/** A file's format is told from its content. A folder holds a folder for each topic, or is one topic's folder itself. */
export async function* readBatches(paths: string[], options: LabelledOptions = {}): AsyncGenerator<Document[]> {
  for (const path of paths) {
    const isFolder = path !== '-' && statSync(path, { throwIfNoEntry: false })?.isDirectory()
    let found = false
    for await (const documents of untilAborted(isFolder ? readFolder(path) : readFile(path, options), options.signal)) {
      found ||= documents.length > 0
      yield documents
    }
    if (!found) throw badInput(path === '-' ? 'stdin' : path, 'has no labelled documents')
  }
}

async function* readFile(path: string, options: LabelledOptions): AsyncGenerator<Document[]> {
  const input = new Input(path, { signal: options.signal, reuseChunks: true })
  let format: Format | undefined
  for await (const batch of textLines(input)) {
    format ??= await formatOf(input.name, batch.lines, options)
    if (format) yield format.read(batch)
  }
  if (format) yield format.finish()
}

async function formatOf(file: string, head: string[], options: ColumnOptions): Promise<Format | undefined> {
  const first = head.find((line) => /\S/.test(line))
  if (first === undefined) return undefined
  if (/^\s*(\{\s*("|$)|\[\s*(\{|$))/.test(first)) return jsonLines(file, options)
  if (first.search(FASTTEXT_LABEL) >= 0) return fastTextLines(file)
  const { Table } = await import('./table.js')
  return new Table(file, head, options)
}

async function* readFolder(path: string): AsyncGenerator<Document[]> {
  const folders = entriesOf(path).filter((entry) => statSync(entry).isDirectory())
  for (const folder of folders.length > 0 ? folders : [path]) {
    const topic = checkedName(basename(resolve(folder)), folder)
    for (const file of filesUnder(folder)) yield [{ topic, text: await textOf(file) }]
  }
}

async function textOf(file: string): Promise<string> {
  if (statSync(file).size > MAX_DOCUMENT_BYTES) throw badInput(file, TOO_LONG)
  const source = file.endsWith('.gz') ? new Input(file) : Object.assign([readFileSync(file)], { name: file })
  let text = ''
  for await (const { lines } of textLines(source)) {
    text += `${lines.join('\n')}\n`
    if (text.length > MAX_DOCUMENT_BYTES) throw badInput(file, TOO_LONG)
  }
  return text
}

function filesUnder(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => (statSync(entry).isDirectory() ? filesUnder(entry) : [entry]))
}

/** Without what editors and file managers leave behind. */
function entriesOf(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => !/^\.|~$|^(__MACOSX|Thumbs\.db|desktop\.ini)$/i.test(name))
    .sort()
    .map((name) => join(folder, name))
}
