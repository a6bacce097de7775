import type { Snapshot, Store } from '../../engine/index.js'
import { badOption, oneOf, StoreError } from '../../errors.js'
import { unlessAborted } from '../../runtime/abortable.js'
import { inOrder } from '../../runtime/concurrency.js'
import type { Job, JobOptions } from '../../runtime/job.js'
import { BLOCK_BASES, bytesIn, type SequenceBlock } from '../sequence/block.js'
import { sizeOf } from '../sequence/chunks.js'
import { checkStdinOnce, type ReadOptions, recordLimit, type SequenceSource } from '../sequence/read-sequences.js'
import type { Labelled } from './batch-labeller.js'
import { type Batch, checkMateNames, interleavedBatches, pairedBatches, singleBatches } from './batches.js'
import { chosenClasses, type ReadClassOptions } from './classifier.js'
import { Labeller } from './labeller.js'
import { abundanceRows, abundanceText } from './output/abundance.js'
import { type OutputOptions, Outputs } from './output/files.js'
import { krakenReport } from './output/kraken-report.js'
import { FORMATS, type LabelOptions } from './output/labels.js'
import { type ReportRow, reportRows, reportText } from './output/report.js'
import { addTally, newTally, sum } from './output/tally.js'
import { ReadFile } from './read-file.js'

export interface ClassifyFilesOptions
  extends ReadClassOptions, OutputOptions, JobOptions, Pick<LabelOptions, 'format'>, Pick<ReadOptions, 'onWarning'> {
  /** With `false`, mates are paired by their order alone. */
  nameCheck?: boolean
  /** Is given the lines of the `classify` command, many at a time and in input order. It may return a promise. */
  onLines?: (lines: Buffer) => unknown
}

/** How far one pipe of a pair may run ahead of the other, if that is under a quarter of the memory. */
const MAX_PIPE_LEAD = 128 << 20
/** With no such bound, a block of barcodes would wait on a great many blocks of their long mates. */
const PIPE_BLOCK_RECORDS = 8192

/** Classifies every read of the sources on the store's threads, and returns how many got each label. */
export async function classifyFiles(
  store: Store,
  snapshot: Snapshot,
  sources: readonly SequenceSource[],
  options: ClassifyFilesOptions & Job,
): Promise<ReportRow[]> {
  const { onLines, onProgress, onWarning, signal, confidence, format } = options
  checkOptions(sources, options)
  const classes = chosenClasses(snapshot, options)
  const countsAllTies = options.abundance !== undefined
  const labelling = { class: options.class, confidence, format, countsAllTies }
  const labeller = new Labeller(store, snapshot, labelling, sum(sources.map(sizeOf)), options)
  if (classes.length === 0) throw new StoreError('LEARNED_UNKNOWN_CLASS', 'there are no classes to assign reads to')
  const outputs = new Outputs()
  const tally = newTally()
  try {
    const paths = sources.filter((source) => typeof source === 'string')
    await outputs.open(store.folder, paths, options)
    const spare: SequenceBlock[] = []
    const maxRecordBytes = recordLimit(
      options.paired || options.interleaved ? store.memory.total / 2 : store.memory.total,
    )
    const keepText = outputs.wantsText
    const reading = { keepText, maxRecordBytes, shared: true, spare, signal, onWarning }
    const batches = batchesOf(sources, reading, store.memory.total, options)
    for await (const [batch, { lines, classified, tally: counts }] of labelAll(batches, labeller, maxRecordBytes)) {
      addTally(tally, counts)
      await unlessAborted(onLines?.(Buffer.from(lines.buffer)), signal)
      await outputs.write(batch, classified)
      const { file, block } = batch.mates[0]
      onProgress?.({ stage: `classifying ${file}`, done: block.consumed, total: block.size })
      spare.push(...batch.spent.filter((spent) => !isOversized(spent)))
    }
    const { tree } = labeller
    const rows = reportRows(tally, classes, snapshot.classes, tree)
    await outputs.finish({
      report: format === 'kraken' ? krakenReport(tally, tree) : reportText(rows),
      abundance: countsAllTies
        ? abundanceText(await abundanceRows(tally, classes, snapshot.classes.idLimit, options))
        : '',
    })
    return rows
  } finally {
    await outputs.discard()
  }
}

/** Works ahead of the consumer, but lets it catch up after every `maxBytes` of long records, which fill memory. */
async function* labelAll(
  batches: AsyncGenerator<Batch>,
  labeller: Labeller,
  maxBytes: number,
): AsyncGenerator<[Batch, Labelled]> {
  let hasMore = true
  async function* round(): AsyncGenerator<Batch> {
    for (let bytes = 0; bytes < maxBytes / 2;) {
      const { done, value } = await batches.next()
      hasMore = !done
      if (done) return
      for (const { block } of value.mates) if (isOversized(block)) bytes += bytesIn(block)
      yield value
    }
  }
  const label = async (batch: Batch): Promise<[Batch, Labelled]> => [batch, await labeller.label(batch)]
  try {
    while (hasMore) yield* inOrder(round(), labeller.width, label, 2 * labeller.width)
  } finally {
    await batches.return(undefined)
  }
}

function isOversized(block: SequenceBlock): boolean {
  return block.codes.length > 2 * BLOCK_BASES
}

async function* batchesOf(
  sources: readonly SequenceSource[],
  reading: ReadOptions,
  memory: number,
  { paired, interleaved, nameCheck = true }: ClassifyFilesOptions,
): AsyncGenerator<Batch> {
  const width = paired ? 2 : 1
  for (let first = 0; first < sources.length; first += width) {
    const files = openFiles(sources.slice(first, first + width), reading, memory)
    try {
      const batches = paired ? pairedBatches(files) : (interleaved ? interleavedBatches : singleBatches)(files[0])
      for await (const batch of batches) {
        if (nameCheck && batch.mates.length > 1) checkMateNames(batch)
        yield batch
      }
    } finally {
      await Promise.all(files.map((file) => file.close()))
    }
  }
}

function openFiles(sources: SequenceSource[], reading: ReadOptions, memory: number): ReadFile[] {
  const mayComeInStep = sources.length > 1 && sources.every((source) => sizeOf(source) === Infinity)
  if (!mayComeInStep) return sources.map((source) => new ReadFile(source, reading, 0))
  const lead = Math.min(MAX_PIPE_LEAD, memory / 4)
  return sources.map((source) => new ReadFile(source, { ...reading, blockRecords: PIPE_BLOCK_RECORDS }, lead))
}

function checkOptions(sources: readonly SequenceSource[], { paired, interleaved, format }: ClassifyFilesOptions): void {
  if (sources.length === 0) throw badOption('there are no files to classify')
  if (paired && interleaved) throw badOption('reads are either paired or interleaved, not both')
  if (paired && sources.length % 2 === 1)
    throw badOption(`paired reads come in two files, and there are ${sources.length}`)
  if (format !== undefined) oneOf('format', format, FORMATS)
  checkStdinOnce(sources)
}
