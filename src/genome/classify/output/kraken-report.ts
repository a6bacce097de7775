import { UNCLASSIFIED } from '../../../class-names.js'
import { asText } from '../../../io/spreadsheet.js'
import type { Taxon, Tree } from '../taxonomy/tree.js'
import { addTo, percentOf, readsIn, sum, type Tally } from './tally.js'

const RANK_CODES = new Map([
  ['superkingdom', 'D'],
  ...['domain', 'kingdom', 'phylum', 'class', 'order', 'family', 'genus', 'species'].map(
    (rank) => [rank, rank[0].toUpperCase()] as const,
  ),
])

/** Kraken 2's report: percent, reads in the clade, reads at the taxon, rank code, taxid and indented name. */
export function krakenReport(tally: Tally, tree: Tree): string {
  const own = new Map(tally.ancestors)
  for (const [id, reads] of tally.alone) if (id !== 0) addTo(own, tree.taxonOf(id).taxid, reads)
  const clades = new Map<Taxon, number>()
  const measure = (taxon: Taxon): number => {
    clades.set(taxon, (own.get(taxon.taxid) ?? 0) + sum(taxon.children.map(measure)))
    return clades.get(taxon)!
  }
  measure(tree.root)

  const total = readsIn(tally)
  const lines: string[] = []
  const addLine = (clade: number, ...cells: (string | number)[]): void => {
    if (clade > 0) lines.push(`${[percentOf(clade, total).toFixed(2).padStart(6), clade, ...cells].join('\t')}\n`)
  }
  // A taxon of another rank has the code of the one above, and the number of steps down from it.
  const visit = (taxon: Taxon, depth: number, codeAbove: string, stepsAbove: number): void => {
    const code = RANK_CODES.get(taxon.rank) ?? codeAbove
    const steps = RANK_CODES.has(taxon.rank) ? 0 : stepsAbove + 1
    const name = '  '.repeat(depth) + asText(taxon.name)
    addLine(clades.get(taxon)!, own.get(taxon.taxid) ?? 0, `${code}${steps || ''}`, taxon.taxid, name)
    for (const child of taxon.children.toSorted((a, b) => clades.get(b)! - clades.get(a)!))
      visit(child, depth + 1, code, steps)
  }
  const unclassified = tally.alone.get(0) ?? 0
  addLine(unclassified, unclassified, 'U', 0, UNCLASSIFIED)
  visit(tree.root, 0, 'R', -1)
  return lines.join('')
}
