import type { ClassList } from '../rows/classes.js'
import type { KeyRange } from '../rows/key-range.js'
import { CONCATENATION, type MergeOperator } from '../rows/merge-operator.js'
import type { Rows } from '../rows/rows.js'
import type { Attachment, AttachmentWriter } from './attachment.js'

/** What a layer says its store is. `proto/manifest.proto` explains the fields. */
export interface Schema {
  layer: string
  settings: Uint8Array
  operator: number
  shard?: KeyRange
}

export const PLAIN_SCHEMA: Schema = { layer: '', settings: new Uint8Array(), operator: 0 }

export function isPlain({ layer }: Schema): boolean {
  return layer === PLAIN_SCHEMA.layer
}

/** What a layer's hooks may know of a version. */
export interface LayerContents {
  schema: Schema
  classes: ClassList
  attachments: readonly Attachment[]
}

/** The bytes that begin the value of each kind of write. A delete becomes a put of its stamp. */
export interface Stamps {
  put: Uint8Array
  delete: Uint8Array
  append: Uint8Array
}

/** Takes a batch of rows on their way into a table, and returns those to write: the same, or ones valid until the next. */
export type RowFilter = (rows: Rows, hasOlderRuns: boolean) => Rows

/** What the engine asks of the code that gives a store its meaning. A store needs none. */
export interface Layer {
  /** The `import.meta.url` of the file that defines it, for workers to load. */
  module: string
  /** A store's schema picks one. */
  operators: Record<number, MergeOperator>
  /** Writes neighbouring attachments of one name as one, with only what belongs to `classes`. Returns its summary. */
  mergeAttachments(sources: Attachment[], classes: ClassList, merged: AttachmentWriter): Promise<Uint8Array>
  /** A say in what compaction keeps of a keyspace. `compact` rewrites whichever tables have unnamed rows for it. */
  filterFor(contents: LayerContents, keyspace: number): RowFilter | undefined
  /** A layer that derives rows from its attachments has writes stamped, to tell which of those each came after. */
  stampsFor(schema: Schema): Stamps | undefined
  /** The schema after every key has been cleared at once. */
  cleared(schema: Schema): Schema
}

const layers = new Map<string, Layer>()

export function registerLayer(name: string, layer: Layer): void {
  layers.set(name, layer)
}

export function layerOf(schema: Schema): Layer | undefined {
  return layers.get(schema.layer)
}

export function operatorOf(schema: Schema): MergeOperator {
  return layerOf(schema)?.operators[schema.operator] ?? CONCATENATION
}
