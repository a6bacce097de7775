import { inOrder } from '../../engine/pool.js'
import type { Store } from '../../engine/store.js'
import type { JobOptions } from '../../engine/task.js'
import type { View } from '../../engine/view.js'
import { StoreError } from '../../errors.js'
import type { SequenceBlock } from '../reader/block.js'
import { readSequences, type SequenceSource, sourceName } from '../reader/read-sequences.js'
import { type Batch, interleavedBatches, pairedBatches, type ReadFile, singleBatches } from './batches.js'
import { chosenClasses, type ReadClassOptions } from './classifier.js'
import { Labeller } from './labeller.js'
import type { Labelled } from './lines.js'
import { type OutputOptions, Outputs } from './outputs.js'
import { type ReportRow, reportRows } from './report.js'

export interface ClassifyFilesOptions extends ReadClassOptions, OutputOptions, JobOptions {
  /** Is given the lines of the `classify` command, many at a time and in input order. It may return a promise. */
  onLines?: (lines: Buffer) => unknown
}

/** Classifies every read of the sources on the store's threads, and returns how many got each label. */
export async function classifyFiles(
  store: Store,
  view: View,
  sources: readonly SequenceSource[],
  options: ClassifyFilesOptions,
): Promise<ReportRow[]> {
  const { onLines, onProgress, signal } = options
  checkSources(sources, options)
  const classes = chosenClasses(view, options)
  const labeller = new Labeller(store, view, { class: options.class, confidence: options.confidence })
  if (classes.length === 0) throw new StoreError('LEARNED_UNKNOWN_CLASS', 'there are no classes to assign reads to')
  const outputs = new Outputs()
  const tally = new Map<string, number>()
  try {
    await outputs.open(
      sources.filter((source) => typeof source === 'string'),
      options,
    )
    const spare: SequenceBlock[] = []
    const read = (source: SequenceSource): ReadFile => ({
      name: sourceName(source),
      blocks: readSequences(source, { keepText: outputs.wantsText, shared: true, spare, signal }),
    })
    const label = async (batch: Batch): Promise<[Batch, Labelled]> => [batch, await labeller.label(batch)]
    const results = inOrder(batchesOf(sources, read, options), labeller.width, label, 2 * labeller.width)
    for await (const [batch, { lines, classified, tally: counts }] of results) {
      for (const [name, reads] of counts) tally.set(name, (tally.get(name) ?? 0) + reads)
      await onLines?.(Buffer.from(lines.buffer))
      await outputs.write(batch, classified)
      const { file, block } = batch.mates[0]
      onProgress?.({ stage: `classifying ${file}`, done: block.consumed, total: block.size })
      spare.push(...batch.spent)
    }
    const rows = reportRows(classes, tally)
    await outputs.finish(rows)
    return rows
  } finally {
    await outputs.discard()
  }
}

async function* batchesOf(
  sources: readonly SequenceSource[],
  read: (source: SequenceSource) => ReadFile,
  { paired, interleaved }: OutputOptions,
): AsyncGenerator<Batch> {
  for (let i = 0; i < sources.length; i += paired ? 2 : 1) {
    if (paired) yield* pairedBatches(read(sources[i]), read(sources[i + 1]))
    else yield* (interleaved ? interleavedBatches : singleBatches)(read(sources[i]))
  }
}

function checkSources(sources: readonly SequenceSource[], { paired, interleaved }: OutputOptions): void {
  const refuse = (message: string): never => {
    throw new StoreError('LEARNED_BAD_OPTION', message)
  }
  if (sources.length === 0) refuse('there are no files to classify')
  if (paired && interleaved) refuse('reads are either paired or interleaved, not both')
  if (paired && sources.length % 2 === 1) refuse(`paired reads come in two files, and there are ${sources.length}`)
  if (sources.indexOf('-') !== sources.lastIndexOf('-')) refuse('stdin can be read only once')
}
