import { ModelSnapshot } from '#proto/model'
import { FORMAT_VERSION, seal, unseal } from '../codec/sealed.js'
import { corruption } from '../errors.js'
import { Root } from './root.js'

export type ModelKind = 'counted' | 'tables' | 'rmi'

/** How a root was made. `proto/model.proto` explains the fields. */
export interface Provenance {
  kind: ModelKind
  seed: number
  device: string
  cost: number
}

export interface Model {
  root: Root
  provenance: Provenance
}

export function encodeModel({ root, provenance }: Model, tableChecksum: number): Buffer {
  const { shift, firstCell, experts } = root
  const tables = { shift, firstCell, experts, coarse: Array.from(root.coarse), fine: Array.from(root.fine) }
  return seal(ModelSnapshot.encode({ formatVersion: FORMAT_VERSION, tableChecksum, root: tables, provenance }).finish())
}

/** Throws `LEVEL_CORRUPTION` unless `bytes` are a sound model for the table with this checksum. */
export function decodeModel(bytes: Buffer, tableChecksum: number, file: string): Model {
  const snapshot = ModelSnapshot.decode(unseal(bytes, file))
  if (snapshot.formatVersion > FORMAT_VERSION || snapshot.tableChecksum !== tableChecksum) {
    throw corruption(file, 'it belongs to another table')
  }
  const { shift, firstCell, experts, coarse, fine } = snapshot.root as Required<NonNullable<typeof snapshot.root>>
  const root = new Root({ shift, firstCell, experts, coarse: new Uint32Array(coarse), fine: new Uint16Array(fine) })
  if (!root.isMonotone()) throw corruption(file, 'its CDF is not monotone')
  const { kind, seed, device, cost } = snapshot.provenance as Provenance
  return { root, provenance: { kind, seed, device, cost } }
}
