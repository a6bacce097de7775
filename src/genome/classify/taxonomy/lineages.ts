import { type Assignment, badRow } from './assignments.js'
import { ROOT_TAXID, type StoredTaxon } from './tree.js'

const RANKS = ['domain', 'phylum', 'class', 'order', 'family', 'genus', 'species']
const PREFIXED_RANKS = new Map([...RANKS.map((rank) => [rank[0], rank] as const), ['k', 'kingdom'], ['t', 'strain']])
const MAX_LEVELS = 100

interface Level {
  name: string
  rank: string | undefined
}

/** The taxa of some lineages, numbered as they come. A class is a taxon under its lineage, unless that ends in its name. */
export function taxaOfLineages(assignments: Assignment[]): StoredTaxon[] {
  const lineages = assignments.map(levelsOf)
  const longest = lineages.reduce((most, { length }) => Math.max(most, length), 0)
  // Without prefixes, seven levels are the usual ranks. Of fewer, only the last can be guessed.
  const rankAt = (depth: number): string =>
    longest >= RANKS.length ? (RANKS[depth] ?? '') : depth === longest - 1 ? 'species' : ''
  const taxa = new Map<string, StoredTaxon>()
  const under = (parent: StoredTaxon | undefined, name: string, rank: string): StoredTaxon => {
    const taxon = { taxid: ROOT_TAXID + 1 + taxa.size, parent: parent?.taxid ?? ROOT_TAXID, name, rank, classes: [] }
    const key = `${taxon.parent} ${name}`
    return taxa.get(key) ?? taxa.set(key, taxon).get(key)!
  }
  for (const [n, { className }] of assignments.entries()) {
    let taxon: StoredTaxon | undefined
    let hasSpecies = false
    for (const [depth, { name, rank = rankAt(depth) }] of lineages[n].entries()) {
      if (name === '') continue
      taxon = under(taxon, name, rank)
      hasSpecies ||= taxon.rank === 'species'
    }
    if (taxon?.name !== className) taxon = under(taxon, className, hasSpecies ? 'strain' : 'species')
    taxon.classes.push(className)
  }
  return [...taxa.values()]
}

function levelsOf(row: Assignment): Level[] {
  if (/^\d+$/.test(row.text))
    throw badRow(row, `${row.text} looks like a taxid, which needs NCBI's dump: use --ncbi DIR`)
  const levels = row.text.split(';').map((cell) => {
    const [, prefix, name] = /^(?:([a-z])__)?(.*)$/s.exec(cell.trim())!
    return { name: name.trim(), rank: prefix === undefined ? undefined : (PREFIXED_RANKS.get(prefix) ?? '') }
  })
  if (levels.length > MAX_LEVELS) throw badRow(row, `a lineage has at most ${MAX_LEVELS} levels`)
  const first = +(levels[0].name.toLowerCase() === 'root')
  return levels.slice(first, levels.findLastIndex(({ name }) => name !== '') + 1)
}
