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
  const { prefixes, alphabets, shapes } = root
  const [nodes, positions, cells] = [root.nodes, root.positions, root.cells].map((table) => Array.from(table))
  const tables = { nodes, prefixes, positions, alphabets, cells, shapes }
  return seal(ModelSnapshot.encode({ formatVersion: FORMAT_VERSION, tableChecksum, root: tables, provenance }).finish())
}

/**
 * Throws `LEVEL_CORRUPTION` unless `bytes` are a sound snapshot for the table with this checksum. One of format 1 has
 * no root that can be used, and gives undefined.
 */
export function decodeModel(bytes: Buffer, tableChecksum: number, file: string): Model | undefined {
  const snapshot = ModelSnapshot.decode(unseal(bytes, file))
  if (snapshot.formatVersion > FORMAT_VERSION || snapshot.tableChecksum !== tableChecksum) {
    throw corruption(file, 'it belongs to another table')
  }
  if (!snapshot.root) return undefined
  const tables = snapshot.root as Required<NonNullable<typeof snapshot.root>>
  const root = new Root({
    nodes: new Int32Array(tables.nodes),
    prefixes: tables.prefixes,
    positions: new Int32Array(tables.positions),
    alphabets: new Uint8Array(tables.alphabets),
    cells: new Int32Array(tables.cells),
    shapes: new Uint8Array(tables.shapes),
  })
  if (!root.isMonotone()) throw corruption(file, 'its CDF is not monotone')
  const { kind, seed, device, cost } = snapshot.provenance as Provenance
  return { root, provenance: { kind, seed, device, cost } }
}
