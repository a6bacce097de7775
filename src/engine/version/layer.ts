import type { ClassList } from '../rows/classes.js'
import type { KeyRange } from '../rows/key-range.js'
import { CONCATENATION, type MergeOperator } from '../rows/merge-operator.js'
import type { Attachment, AttachmentWriter } from './attachment.js'

/** What a layer says its store is. `proto/manifest.proto` explains the fields. */
export interface Schema {
  layer: string
  settings: Uint8Array
  operator: number
  shard?: KeyRange
}

export const PLAIN_SCHEMA: Schema = { layer: '', settings: new Uint8Array(), operator: 0 }

/** What the engine asks of the code that gives a store its meaning. A store needs none. */
export interface Layer {
  /** The `import.meta.url` of the file that defines it, for workers to load. */
  module: string
  /** A store's schema picks one. */
  operators: MergeOperator[]
  /** Writes neighbouring attachments of one name as one, with only what belongs to `classes`. Returns its summary. */
  mergeAttachments(sources: Attachment[], classes: ClassList, merged: AttachmentWriter): Promise<Uint8Array>
}

const layers = new Map<string, Layer>()

/** Returns `name`, which a schema gives as its `layer`. */
export function defineLayer(name: string, layer: Layer): string {
  layers.set(name, layer)
  return name
}

export function layerOf(schema: Schema): Layer | undefined {
  return layers.get(schema.layer)
}

export function operatorOf(schema: Schema): MergeOperator {
  return layerOf(schema)?.operators[schema.operator] ?? CONCATENATION
}
