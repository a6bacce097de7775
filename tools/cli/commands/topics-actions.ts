import {
  type ClassifyOptions,
  type LabelledOptions,
  type LineOptions,
  readLabelled,
  type ServeOptions,
  type TopicsOptions,
  UNCLASSIFIED,
  type WordWeight,
} from '../../../src/index.js'
import { runJob } from '../job.js'
import { withTopics } from '../open.js'
import { oneLine, print, warn } from '../output.js'

type Flags<Own = unknown> = Own & { threads?: number; json?: boolean }

export async function learn(
  db: string,
  files: string[],
  flags: Flags<TopicsOptions & LabelledOptions & ClassifyOptions>,
): Promise<void> {
  const { threads, language, keep, minWeight } = flags
  const { documents, skipped } = await withTopics(db, 'create', { threads, language, keep }, (topics) =>
    runJob((job) => topics.learn(readLabelled(files, { ...flags, ...job }), { ...job, minWeight })),
  )
  if (skipped > 0) warn(`${skipped} of ${documents + skipped} documents had no words to learn`)
}

export async function unlearn(db: string, ids: string[], { threads }: Flags): Promise<void> {
  const { unknown } = await withTopics(db, 'write', { threads }, (topics) => topics.unlearn(ids))
  for (const id of unknown) warn(`no document has the id ${JSON.stringify(id)}`)
}

export function classify(db: string, files: string[], flags: Flags<LineOptions>): Promise<void> {
  return withTopics(db, flags.selfTrain ? 'write' : 'read', { threads: flags.threads }, async (topics) => {
    const answer = async (signal?: AbortSignal): Promise<void> => {
      for (const file of files.length > 0 ? files : ['-']) {
        for await (const lines of topics.classifyLines(file, { ...flags, signal, onWarning: warn })) await print(lines)
      }
    }
    await (flags.selfTrain ? runJob(({ signal }) => answer(signal)) : answer())
  })
}

export function lookup(db: string, words: string[], flags: Flags): Promise<void> {
  return withTopics(db, 'read', {}, async (topics) => {
    for (const word of words) {
      const found = topics.lookup(word)
      const cell = oneLine(word)
      const rows: WordWeight[] = found.length > 0 ? found : [{ topic: UNCLASSIFIED, weight: 0 }]
      const lines = rows.map(({ word = cell, topic, weight }) => `${word}\t${topic}\t${weight}\n`)
      await print(flags.json ? `${JSON.stringify({ word, topics: found })}\n` : lines.join(''))
    }
  })
}

export function test(db: string, file: string, flags: Flags<ClassifyOptions & LabelledOptions>): Promise<void> {
  return withTopics(db, 'read', {}, async (topics) => {
    const result = await topics.test(readLabelled(file, flags), flags)
    if (flags.json) return printJson(result)
    const { accuracy, documents, unclassified } = result
    await print(`accuracy ${accuracy.toFixed(4)} (${documents} documents, ${unclassified} unclassified)\n\n`)
    const rows = Object.entries(result.topics).map(([topic, { precision, recall, documents }]) => {
      return [precision.toFixed(4), recall.toFixed(4), documents, topic]
    })
    await printTable(['precision', 'recall', 'documents', 'topic'], rows)
    await print(`\ncalibration error ${result.calibrationError.toFixed(4)}\n\n`)
    const thresholds = result.thresholds.map(({ minScore, coverage, precision }) => {
      return [coverage.toFixed(4), precision.toFixed(4), minScore]
    })
    await printTable(['coverage', 'precision', '--min-score'], thresholds)
  })
}

export function serve(db: string, flags: Flags<ServeOptions & { in: string; out: string }>): Promise<void> {
  return withTopics(db, flags.learn || flags.selfTrain ? 'write' : 'read', { threads: flags.threads }, (topics) =>
    runJob(({ signal }) => topics.serve({ ...flags, input: flags.in, output: flags.out, signal, onWarning: warn })),
  )
}

export function list(db: string, flags: Flags): Promise<void> {
  return withTopics(db, 'read', {}, async (topics) => {
    const stats = topics.stats()
    if (flags.json) return printJson(stats)
    const rows = stats.topics.map(({ documents, selfTrained, name }) => [documents, selfTrained, name])
    await printTable(['documents', 'self-trained', 'topic'], rows)
  })
}

export function forget(db: string, { threads }: Flags): Promise<void> {
  return withTopics(db, 'write', { threads }, (topics) => topics.forgetSelfTraining())
}

function printJson(value: unknown): Promise<void> {
  return print(`${JSON.stringify(value, undefined, 2)}\n`)
}

/** Numbers stand under the ends of their headings. The last column holds names, of any width. */
function printTable(header: string[], rows: (string | number)[][]): Promise<void> {
  const pad = (cell: string | number, at: number): string =>
    at === header.length - 1 ? String(cell) : String(cell).padStart(header[at].length)
  return print([header, ...rows].map((row) => `${row.map(pad).join('  ')}\n`).join(''))
}
