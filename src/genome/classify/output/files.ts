import { ByteBuffer } from '../../../codec/bytes.js'
import { badOption } from '../../../errors.js'
import { OutputFile } from '../../../io/output.js'
import { checkOutputs } from '../../../io/output-paths.js'
import type { JobOptions } from '../../../runtime/job.js'
import type { Batch } from '../batches.js'

export interface OutputOptions {
  /** The reads come in pairs of files, whose records are mates in order. */
  paired?: boolean
  /** Each odd record of a file and the next are mates. */
  interleaved?: boolean
  /** A file for the number of reads with each label, as TSV. */
  report?: string
  /** A file for each class's reads once the tied ones are shared out, as TSV. */
  abundance?: string
  /** Files for the records, unchanged. For pairs, `#` in the name becomes `_1` and `_2`. */
  classifiedOut?: string
  unclassifiedOut?: string
}

const TABLES = ['report', 'abundance'] as const
type Table = (typeof TABLES)[number]

/** The files that a run writes. None replaces an older file unless the run succeeds. */
export class Outputs {
  /** For unclassified records, then classified ones: no file, one, or one for each mate. */
  private readonly records: OutputFile[][] = [[], []]
  private readonly tables = new Map<Table, OutputFile>()

  /** `folder` is the store's. */
  async open(folder: string, inputs: string[], options: OutputOptions & JobOptions): Promise<void> {
    const { signal } = options
    const recordPaths = [options.unclassifiedOut, options.classifiedOut].map((name) => pathsFor(name, options))
    const allPaths = [...recordPaths.flat(), ...TABLES.flatMap((table) => options[table] ?? [])]
    if (allPaths.includes('-')) throw badOption('An output cannot be -, because the results go to stdout')
    checkOutputs(allPaths, folder, inputs)
    for (const [kind, paths] of recordPaths.entries()) {
      for (const path of paths) this.records[kind].push(await OutputFile.create(path, signal))
    }
    for (const table of TABLES) {
      const path = options[table]
      if (path !== undefined) this.tables.set(table, await OutputFile.create(path, signal))
    }
  }

  get wantsText(): boolean {
    return this.records.some((files) => files.length > 0)
  }

  /** `classified` has a 1 or a 0 for each read of the batch. */
  async write({ mates }: Batch, classified: Uint8Array): Promise<void> {
    for (const [kind, files] of this.records.entries()) {
      for (const [mate, file] of files.entries()) {
        const sources = files.length === 1 ? mates : [mates[mate]]
        await file.write(chosenText(sources, classified, kind))
      }
    }
  }

  async finish(texts: Record<Table, string>): Promise<void> {
    for (const [table, file] of this.tables) await file.write(Buffer.from(texts[table]))
    await Promise.all(this.files().map((file) => file.complete()))
    for (const file of this.files()) await file.finish()
  }

  async discard(): Promise<void> {
    for (const file of this.files()) await file.discard()
  }

  private files(): OutputFile[] {
    return [...this.records.flat(), ...this.tables.values()]
  }
}

function chosenText(sources: Batch['mates'], classified: Uint8Array, kind: number): Uint8Array {
  const chosen = new ByteBuffer(sources.reduce((bytes, { block }) => bytes + block.text!.data.length, 0))
  for (let read = 0; read < classified.length; read++) {
    if (classified[read] !== kind) continue
    for (const { block, first, step } of sources) {
      const { data, starts } = block.text!
      chosen.append(data, starts[first + read * step], starts[first + read * step + 1])
    }
  }
  return chosen.contents()
}

function pathsFor(name: string | undefined, { paired, interleaved }: OutputOptions): string[] {
  if (name === undefined) return []
  const mark = name.lastIndexOf('#')
  if (paired && mark < 0) throw badOption(`${name} needs a # in its name, which becomes _1 and _2 for the two mates`)
  if (mark < 0 || !(paired || interleaved)) return [name]
  return ['_1', '_2'].map((suffix) => name.slice(0, mark) + suffix + name.slice(mark + 1))
}
