import { Taxonomy } from '#proto/taxonomy'
import type { Ingest, Store } from '../../../engine/index.js'
import type { InputOptions } from '../../../io/input.js'
import type { JobOptions } from '../../../runtime/job.js'
import { settingsOf, withSettings } from '../../index/settings.js'
import { readAssignments, type TaxonomySource } from './assignments.js'
import { taxaOfLineages } from './lineages.js'
import { taxaOfDump } from './ncbi.js'
import { ROOT_TAXID, type StoredTaxon } from './tree.js'

export interface TaxonomyOptions extends JobOptions, Pick<InputOptions, 'onWarning'> {
  /** A folder that has NCBI's `nodes.dmp` and `names.dmp`. Each class is then given a taxid, and not a lineage. */
  ncbi?: string
}

export function setTaxonomy(store: Store, source: TaxonomySource, options: TaxonomyOptions): Promise<void> {
  return store.ingest(options, async (ingest, { signal }) => {
    const reading = { signal, onWarning: options.onWarning }
    const assignments = await readAssignments(source, store.latest.classes, reading)
    if (options.ncbi === undefined) {
      const taxa = taxaOfLineages(assignments)
      return save(ingest, taxa, ROOT_TAXID + taxa.length)
    }
    const { taxa, lastTaxid } = await taxaOfDump(assignments, options.ncbi, reading)
    save(ingest, taxa, lastTaxid)
  })
}

/** Drops the names of removed classes, and the taxa that only they needed. */
export function pruneTaxonomy(store: Store): Promise<void> {
  return store.ingest({}, async (ingest) => {
    const { taxa, lastTaxid } = Taxonomy.decode(settingsOf(ingest.schema).taxonomy)
    const needed = new Set<number>()
    for (const taxon of (taxa as StoredTaxon[]).toReversed()) {
      taxon.classes = taxon.classes.filter((name) => ingest.findClass(name))
      if (taxon.classes.length > 0 || needed.has(taxon.taxid)) needed.add(taxon.taxid).add(taxon.parent)
    }
    const kept = (taxa as StoredTaxon[]).filter(({ taxid }) => needed.has(taxid))
    save(ingest, kept, lastTaxid)
  })
}

function save(ingest: Ingest, taxa: StoredTaxon[], lastTaxid: number): void {
  const taxonomy = Taxonomy.encode(taxa.length > 0 ? { taxa, lastTaxid } : {}).finish()
  ingest.schema = withSettings(ingest.schema, { taxonomy })
}
