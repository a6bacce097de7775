import { KmerLevel, LearnedLevel, storeKind } from '../../src/index.js'
import { type Access, withStore } from './open.js'
import type { ResourceFlags } from './options.js'

/** For upkeep, which suits a store of any kind. */
export function withLevel<Result>(
  location: string,
  access: Access,
  { threads, memory }: ResourceFlags,
  use: (db: LearnedLevel<string, unknown>) => Promise<Result>,
): Promise<Result> {
  const Database = storeKind(location) === 'kmers' ? KmerLevel : LearnedLevel
  return withStore(
    location,
    access,
    (opening) => new Database(location, { ...opening, threads, memory }) as LearnedLevel<string, unknown>,
    use,
  )
}
