// What the engine needs to know of a store of k-mers.
import { appendVarint, countVarints, sumVarints } from '../codec/varint.js'
import { defineLayer, type DerivingLayer, type MergeOperator, type ReadingLayer } from '../engine/index.js'
import { CATALOG } from './index/catalog.js'
import { COUNTS_OPERATOR, KMER_LAYER_NAME, POSITIONS_OPERATOR, settingsOf, withSettings } from './index/settings.js'
import { Extents } from './packed/extents.js'
import { PackedReader } from './packed/packed-reader.js'
import { HEAVY_KEYSPACE, SEED_KEYSPACE, seedFilter } from './packed/seed-rows.js'
import { deleteFilter, stampsAt } from './packed/stamps.js'

/** A list of positions weighs as many as it has. */
const POSITIONS: MergeOperator = { weigh: ({ view }, start, end) => countVarints(view, start, end) }

const COUNTS: MergeOperator = {
  weigh: ({ bytes }, start, end) => sumVarints(bytes, start, end),
  join(values, start) {
    const total = sumVarints(values.bytes, start, values.length)
    // Parts whose sum would be inexact stay as they are.
    if (total > Number.MAX_SAFE_INTEGER) return
    values.length = start
    appendVarint(values, total)
  },
}

const HOOKS: ReadingLayer & DerivingLayer = {
  module: import.meta.url,
  operators: { [POSITIONS_OPERATOR]: POSITIONS, [COUNTS_OPERATOR]: COUNTS },
  async mergeAttachments(sources, classes, merged) {
    if (sources[0].entry.name === CATALOG)
      return (await import('./index/catalog-writer.js')).mergeCatalogs(sources, classes, merged)
    return (await import('./packed/bases-writer.js')).mergeBases(sources, classes, merged)
  },
  filterFor(contents, keyspace) {
    if (!settingsOf(contents.schema).packed || keyspace === HEAVY_KEYSPACE) return undefined
    return (keyspace === SEED_KEYSPACE ? seedFilter : deleteFilter)(Extents.of(contents))
  },
  readerOf: (snapshot) => (settingsOf(snapshot.schema).packed ? new PackedReader(snapshot) : undefined),
  stampsFor: (schema) => (settingsOf(schema).packed ? stampsAt(settingsOf(schema).nextPosition) : undefined),
  cleared: (schema) => withSettings(schema, { clearedBelow: settingsOf(schema).nextPosition }),
  loadDerivation: async () => (await import('./build/repair.js')).SEEDS_FROM_BASES,
}

export const KMER_LAYER = defineLayer(KMER_LAYER_NAME, HOOKS)
