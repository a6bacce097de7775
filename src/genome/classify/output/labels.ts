import { UNCLASSIFIED } from '../../../class-names.js'
import { ByteBuffer } from '../../../codec/bytes.js'
import { Column } from '../../../codec/column.js'
import type { ClassList } from '../../../engine/index.js'
import type { ClassSet } from '../class-set.js'
import { SetTable } from '../set-table.js'
import { ROOT_TAXID, type Tree } from '../taxonomy/tree.js'
import { addTo, MAX_REPORTED_TIE, newTally, type Tally } from './tally.js'

export const FORMATS = ['tsv', 'kraken'] as const

export interface LabelOptions {
  /** `kraken` gives the lines and the report in Kraken 2's layouts, with taxids. Default: `tsv`. */
  format?: (typeof FORMATS)[number]
  /** Whether every tie is to be counted, as abundance needs. */
  countsAllTies: boolean
}

/** Counted ties are forgotten between batches once they take about this much. */
const MAX_TIE_BYTES = 12 << 20
const LABEL_OVERHEAD = 150

/** As a label's text: the names of the read's own classes. Strains tie in too many ways to keep a text for each. */
export const LISTED = -1

/** A class, a tie or no class, as the lines show it. */
export interface Label {
  /** An item of `Labels.texts`, or `LISTED`. */
  text: number
  /** The one class, or 0. A tie has its common ancestor's taxid instead, and a key if it is to be counted by itself. */
  classId: number
  ancestor: number
  key: string | undefined
  /** In this batch. */
  reads: number
}

function newLabel(text: number, classId: number, ancestor: number, key?: string): Label {
  return { text, classId, ancestor, key, reads: 0 }
}

/** Gives each set of classes its label, and counts the reads of each. */
export class Labels {
  /** The text of each class is at its id, and ancestors follow. Each begins with a comma, so neighbours make a list. */
  readonly texts = new Column(new ByteBuffer(1 << 12))
  readonly none: Label
  private readonly listed = newLabel(LISTED, 0, ROOT_TAXID)
  private readonly byClass: Label[] = []
  private readonly byAncestor = new Map<number, Label>()
  private readonly sets = new SetTable()
  private readonly ties = new Map<number, Label>()
  private readonly counted: Label[] = []
  private readonly showsTaxids: boolean

  constructor(
    classes: ClassList,
    private readonly tree: Tree,
    private readonly options: LabelOptions,
  ) {
    this.showsTaxids = options.format === 'kraken'
    this.none = newLabel(this.addText(0, UNCLASSIFIED), 0, 0)
    for (let id = 1; id < classes.idLimit; id++) {
      const entry = classes.withId(id)
      if (entry) this.byClass[id] = newLabel(this.addText(tree.taxonOf(id).taxid, entry.name), id, 0)
      else this.texts.endItem()
    }
  }

  of(set: ClassSet): Label {
    const { size } = set
    if (size <= 1) return size === 0 ? this.none : this.byClass[set.first]
    const isCounted = this.options.countsAllTies || (!this.tree.isStored && size <= MAX_REPORTED_TIE)
    return isCounted ? this.ofCountedTie(set) : this.ofTie(set)
  }

  count(label: Label): void {
    if (label.reads++ === 0) this.counted.push(label)
  }

  /** Ends a batch. */
  takeTally(): Tally {
    const tally = newTally()
    for (const label of this.counted.splice(0)) {
      if (label.ancestor === 0) tally.alone.set(label.classId, label.reads)
      else addTo(tally.ancestors, label.ancestor, label.reads)
      if (label.key !== undefined) tally.ties.set(label.key, label.reads)
      label.reads = 0
    }
    if (this.sets.bytes + LABEL_OVERHEAD * this.ties.size > MAX_TIE_BYTES) {
      this.sets.clear()
      this.ties.clear()
    }
    return tally
  }

  /** Many ties share such a label. */
  private ofTie(set: ClassSet): Label {
    if (!this.tree.isStored && !this.showsTaxids) return this.listed
    const { taxid, name } = this.tree.ancestorOf(set)
    let label = this.byAncestor.get(taxid)
    if (label === undefined) this.byAncestor.set(taxid, (label = newLabel(this.addText(taxid, name), 0, taxid)))
    return label
  }

  private ofCountedTie(set: ClassSet): Label {
    const number = this.sets.numberOf(set)
    let label = this.ties.get(number)
    if (label === undefined) {
      const { text, ancestor } = this.ofTie(set)
      this.ties.set(number, (label = newLabel(text, 0, ancestor, set.key())))
    }
    return label
  }

  private addText(taxid: number, name: string): number {
    this.texts.data.appendText(`,${this.showsTaxids ? taxid : name}`)
    this.texts.endItem()
    return this.texts.count - 1
  }
}
