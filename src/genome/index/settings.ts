import { KmerSettings } from '#proto/genome'
import type { Schema } from '../../engine/index.js'
import { StoreError, wholeNumber } from '../../errors.js'
import { MAX_K } from '../sequence/strands.js'

export const KMER_LAYER_NAME = 'kmers'
/** A schema's `operator`. */
export const POSITIONS_OPERATOR = 0
export const COUNTS_OPERATOR = 1

const DEFAULT_K = 31

/** Fixed when the store is made. Reopening needs none of them, and refuses any that differs. */
export interface KmerOptions {
  /** 1 to 255. Default: 31. */
  k?: number
  /** Make a k-mer and its reverse complement one key. Default: false. */
  canonical?: boolean
  /** Keep counts, not positions. Default: false. */
  counts?: boolean
}

export interface Settings extends Required<KmerOptions> {
  nextPosition: number
  /** `proto/genome.proto` explains these three. */
  packed: boolean
  clearedBelow: number
  taxonomy: Uint8Array
}

export function newSchema({ k = DEFAULT_K, canonical = false, counts = false }: KmerOptions): Schema {
  const settings = KmerSettings.encode({ k: wholeNumber('k', k, 1, MAX_K), canonical }).finish()
  return {
    layer: KMER_LAYER_NAME,
    settings: new Uint8Array(settings),
    operator: counts ? COUNTS_OPERATOR : POSITIONS_OPERATOR,
  }
}

const decoded = new WeakMap<Schema, Settings>()

export function settingsOf(schema: Schema): Settings {
  if (!decoded.has(schema)) {
    const { k, canonical, nextPosition, packed, clearedBelow, taxonomy } = KmerSettings.decode(schema.settings)
    decoded.set(schema, {
      k,
      canonical,
      nextPosition,
      packed,
      clearedBelow,
      taxonomy: Uint8Array.from(taxonomy),
      counts: schema.operator === COUNTS_OPERATOR,
    })
  }
  return decoded.get(schema)!
}

export function withSettings(schema: Schema, changes: KmerSettings.$Properties): Schema {
  const settings = Object.assign(KmerSettings.decode(schema.settings), changes)
  return { ...schema, settings: new Uint8Array(KmerSettings.encode(settings).finish()) }
}

/** The store's settings, provided that it holds k-mers and agrees with those asked for. */
export function checkedSettings(folder: string, schema: Schema, asked: KmerOptions): Settings {
  if (schema.layer !== KMER_LAYER_NAME) {
    throw new StoreError('LEARNED_NOT_A_STORE', `${folder} holds ${schema.layer || 'plain keys'}, not k-mers`)
  }
  const settings = settingsOf(schema)
  for (const name of ['k', 'canonical', 'counts'] as const) {
    if (asked[name] === undefined || asked[name] === settings[name]) continue
    throw new StoreError('LEARNED_BAD_OPTION', `${folder} was made with ${name}=${settings[name]}, not ${asked[name]}`)
  }
  return settings
}

export function requirePositions({ counts }: Pick<Settings, 'counts'>): void {
  if (counts) throw new StoreError('LEVEL_NOT_SUPPORTED', 'this store keeps counts, so it has no positions')
}
