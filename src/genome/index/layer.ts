// What the engine needs to know of k-mer values.
import { appendVarint, countVarints, sumVarints } from '../../codec/varint.js'
import { defineLayer, type MergeOperator } from '../../engine/index.js'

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

/** A schema's `operator` is a place in this list. */
const OPERATORS = [POSITIONS, COUNTS]
export const POSITIONS_OPERATOR = OPERATORS.indexOf(POSITIONS)
export const COUNTS_OPERATOR = OPERATORS.indexOf(COUNTS)

export const KMER_LAYER = defineLayer('kmers', {
  module: import.meta.url,
  operators: OPERATORS,
  mergeAttachments: async (...args) => (await import('./catalog-writer.js')).mergeCatalogs(...args),
})
