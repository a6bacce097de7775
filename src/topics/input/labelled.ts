import { readdirSync, readFileSync, statSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { badInput } from '../../errors.js'
import { Input } from '../../io/input.js'
import { untilAborted } from '../../runtime/abortable.js'
import { checkedName, type Document } from '../document.js'
import type { ColumnOptions } from './columns.js'
import { fastTextLines, isFastText } from './fasttext.js'
import { type RecordFormat, mapRecords, readRecords } from './format.js'
import { documentsOf, jsonKind, jsonRecords } from './json.js'
import { LabelledTable } from './labelled-table.js'
import { MAX_DOCUMENT_BYTES, textLines, TOO_LONG } from './lines.js'

export interface LabelledOptions extends ColumnOptions {
  signal?: AbortSignal
}

/** A file's format is told from its content. A folder holds a folder for each topic, or is one topic's folder itself. */
export async function* readBatches(paths: string[], options: LabelledOptions = {}): AsyncGenerator<Document[]> {
  for (const path of paths) {
    const isFolder = path !== '-' && statSync(path, { throwIfNoEntry: false })?.isDirectory()
    if (isFolder && options.idColumn !== undefined) throw badInput(`${path} is a folder, which has no column of ids`)
    let found = false
    for await (const documents of untilAborted(isFolder ? readFolder(path) : readFile(path, options), options.signal)) {
      found ||= documents.length > 0
      yield documents
    }
    if (!found) throw badInput(`${path === '-' ? 'stdin' : path} has no labelled documents`)
  }
}

function readFile(path: string, options: LabelledOptions): AsyncGenerator<Document[]> {
  const input = new Input(path, { signal: options.signal, reuseChunks: true })
  return readRecords(input, (firstLine) => formatOf(input.name, firstLine, options))
}

function formatOf(file: string, firstLine: string, options: ColumnOptions): RecordFormat<Document> {
  const kind = jsonKind(firstLine)
  if (kind) return mapRecords(jsonRecords(file, kind), (record) => documentsOf(record, file, options))
  if (!isFastText(firstLine)) return new LabelledTable(file, options)
  if (options.idColumn !== undefined) throw badInput(`${file} is in the format of fastText, which has no column of ids`)
  return fastTextLines(file)
}

async function* readFolder(path: string): AsyncGenerator<Document[]> {
  const folders = entriesOf(path).filter((entry) => statSync(entry).isDirectory())
  for (const folder of folders.length > 0 ? folders : [path]) {
    const topic = checkedName(basename(resolve(folder)), folder)
    for (const file of filesUnder(folder)) yield [{ topic, text: await textOf(file) }]
  }
}

async function textOf(file: string): Promise<string> {
  if (statSync(file).size > MAX_DOCUMENT_BYTES) throw badInput(`${file} ${TOO_LONG}`)
  const source = file.endsWith('.gz') ? new Input(file) : Object.assign([readFileSync(file)], { name: file })
  let text = ''
  for await (const { lines } of textLines(source)) {
    text += `${lines.join('\n')}\n`
    if (text.length > MAX_DOCUMENT_BYTES) throw badInput(`${file} ${TOO_LONG}`)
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
