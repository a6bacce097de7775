// The small calls of the library that belong to no one database.
import { type DestroyOptions, Store } from './engine/index.js'
import { badInput, checkLocation } from './errors.js'
import type { SequenceSources } from './genome/sequence/read-sequences.js'
import type { TextRecord, TextRecordOptions } from './genome/sequence/text-records.js'
import type { InputOptions } from './io/input.js'

export type StoreKind = 'plain' | 'kmers' | 'topics'

/** What the store in a folder holds, or undefined if a store could be made there. A folder of anything else throws. */
export function storeKind(location: string): StoreKind | undefined {
  const schema = Store.schemaAt(checkLocation(location))
  return schema && ((schema.layer || 'plain') as StoreKind)
}

/** The k-mers in the first column of a file, or of stdin for `-`, in lists that `query` takes. */
export async function* readKmers(
  path: string,
  options: Pick<InputOptions, 'signal' | 'onWarning'> = {},
): AsyncGenerator<string[]> {
  yield* (await import('./genome/sequence/kmer-lists.js')).readKmerLists(path, options)
}

/** The keys of a file, or of stdin for `-`, one to a line, in lists that `queryEntries` takes. Empty lines are skipped. */
export async function* readKeys(
  path: string,
  options: Pick<InputOptions, 'signal' | 'onWarning'> = {},
): AsyncGenerator<string[]> {
  const [{ Input }, { linesOf }] = await Promise.all([import('./io/input.js'), import('./io/text-lines.js')])
  const input = new Input(path, options)
  for await (const lines of linesOf(input, 'list of keys')) {
    if (lines.some((line) => line.includes('\ufffd'))) {
      throw badInput(`${input.name} has a key that is not valid utf8: give the keys in hex or base64`)
    }
    yield lines.filter((line) => line !== '')
  }
}

/** The records of FASTA or FASTQ files, plain or gzip, or of stdin for `-`, read as `index` reads them. */
export async function* readSequences(
  source: SequenceSources,
  options: TextRecordOptions = {},
): AsyncGenerator<TextRecord> {
  const { readTextRecords } = await import('./genome/sequence/text-records.js')
  for await (const records of readTextRecords(source, options)) for (const record of records) yield record
}

/** Checks the path of a report on a store before any work is done, and returns what writes it as the commands do. */
export async function prepareOutput(path: string, store: string): Promise<(text: string) => Promise<void>> {
  const [{ checkOutputs }, { OutputFile }] = await Promise.all([
    import('./io/output-paths.js'),
    import('./io/output.js'),
  ])
  checkOutputs([path], store)
  return async (text) => {
    const file = await OutputFile.create(path)
    await file.write(Buffer.from(text))
    await file.finish()
  }
}

/** Removes a store's own files, and its folder if nothing else is in it. */
export function destroyStore(location: string, options?: DestroyOptions): Promise<void> {
  return Store.destroy(location, options)
}
