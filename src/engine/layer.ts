import type { Attachment, AttachmentWriter } from './attachment.js'
import type { ClassList } from './classes.js'

/** What the engine asks of the code that gives a store its meaning. */
export interface Layer {
  /** Writes neighbouring attachments of one name as one, with only what belongs to `classes`. Returns its summary. */
  mergeAttachments?(sources: Attachment[], classes: ClassList, merged: AttachmentWriter): Promise<Uint8Array>
}

const layers = new Map<string, Layer>()

export function defineLayer(name: string, layer: Layer): void {
  layers.set(name, layer)
}

export function layerNamed(name: string): Layer {
  return layers.get(name) ?? {}
}
