import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { repository, scratch } from '../cache.js'

/** Holds `<name>.train.tsv.gz` and `<name>.test.tsv.gz`. Their licences keep them out of the repository. */
export const corporaFolder = resolve(repository, process.env.LEARNED_LEVEL_DATA ?? '../shared', 'corpora')

/** Each document of a corpus has one topic. */
export interface Document {
  topic: string
  text: string
}

export const hasCorpora = existsSync(corporaFolder)

export function corpus(name: string, part: 'train' | 'test'): Document[] {
  const lines = gunzipSync(readFileSync(resolve(corporaFolder, `${name}.${part}.tsv.gz`)))
    .toString()
    .split('\n')
  return lines.filter(Boolean).map((line) => {
    const tab = line.indexOf('\t')
    return { topic: line.slice(0, tab), text: line.slice(tab + 1) }
  })
}

/** Writes a scratch file with a line for each document. */
export function linesFile(documents: Document[], line: (document: Document) => string, copies = 1): string {
  const path = scratch('lines.txt')
  const text = documents.map((document) => `${line(document)}\n`).join('')
  for (let copy = 0; copy < copies; copy++) writeFileSync(path, text, { flag: 'a' })
  return path
}

export const tsv = ({ topic, text }: Document): string => `${topic}\t${text}`
export const labelled = ({ topic, text }: Document): string => `__label__${topic} ${text}`
