/** A tie of up to so many classes may have a row of its own in a report. */
export const MAX_REPORTED_TIE = 5

/** How many reads, or pairs, got each answer. It can be sent from a worker. */
export interface Tally {
  /** By the id of their one class, or 0 for none. */
  alone: Map<number, number>
  /** The tied ones, by the taxid of their common ancestor. */
  ancestors: Map<number, number>
  /** The tied ones again, by `ClassSet.key`: all of them if abundance is wanted, or else only the small ties. */
  ties: Map<string, number>
}

export function newTally(): Tally {
  return { alone: new Map(), ancestors: new Map(), ties: new Map() }
}

export function addTo<Key>(counts: Map<Key, number>, key: Key, reads: number): void {
  counts.set(key, (counts.get(key) ?? 0) + reads)
}

export function addTally(total: Tally, { alone, ancestors, ties }: Tally): void {
  for (const [id, reads] of alone) addTo(total.alone, id, reads)
  for (const [taxid, reads] of ancestors) addTo(total.ancestors, taxid, reads)
  for (const [key, reads] of ties) addTo(total.ties, key, reads)
}

export function sum(counts: Iterable<number>): number {
  let total = 0
  for (const count of counts) total += count
  return total
}

export function readsIn({ alone, ancestors }: Tally): number {
  return sum(alone.values()) + sum(ancestors.values())
}

export function percentOf(reads: number, total: number): number {
  return total === 0 ? 0 : (100 * reads) / total
}
