import { UNCLASSIFIED } from '../../../class-names.js'
import { ByteBuffer } from '../../../codec/bytes.js'
import { Column } from '../../../codec/column.js'
import type { ClassList } from '../../../engine/index.js'
import { type ClassSet, SetTable } from '../class-set.js'
import { ROOT_TAXID, type Tree } from '../taxonomy/tree.js'
import { addTo, MAX_REPORTED_TIE, newTally, type Tally } from './tally.js'

export const FORMATS = ['tsv', 'kraken'] as const

export interface LabelOptions {
  /** `kraken` gives the lines and the report in Kraken 2's layouts, with taxids. Default: `tsv`. */
  format?: (typeof FORMATS)[number]
  /** Whether every tie is to be counted, as abundance needs. */
  countsAllTies: boolean
}

/** The scores of a larger tie, which are all the same, are given for only its first classes. */
const MAX_SCORED = 16
/** Ties are forgotten between batches once they take about this much. */
const MAX_TIE_BYTES = 12 << 20
const LABEL_OVERHEAD = 150

/** A class, a tie or no class, as the lines show it. */
export interface Label {
  /** Items of `Labels.texts`: that for the class column, and those that scores are given for. */
  text: number
  scored: number[]
  /** The one class, or 0. A tie has its common ancestor's taxid instead, and a key if it is to be counted by itself. */
  classId: number
  ancestor: number
  key: string | undefined
  /** In this batch. */
  reads: number
}

function newLabel(text: number, scored: number[], classId: number, ancestor: number, key?: string): Label {
  return { text, scored, classId, ancestor, key, reads: 0 }
}

/** Gives each set of classes its label, and counts the reads of each. */
export class Labels {
  readonly texts = new Column(new ByteBuffer(1 << 12))
  readonly none: Label
  private readonly byClass: Label[] = []
  private readonly byAncestor = new Map<number, Label>()
  private readonly lastingTexts: number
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
    const labelOf = (classId: number, name: string | number): Label => {
      const text = this.addText(String(name))
      return newLabel(text, classId === 0 ? [] : [text], classId, 0)
    }
    this.none = labelOf(0, this.showsTaxids ? 0 : UNCLASSIFIED)
    for (const { id, name } of classes.entries)
      this.byClass[id] = labelOf(id, this.showsTaxids ? tree.taxonOf(id).taxid : name)
    this.lastingTexts = this.texts.count
  }

  of(set: ClassSet): Label {
    const { size } = set
    if (size <= 1) return size === 0 ? this.none : this.byClass[set.first]
    const isCounted = this.options.countsAllTies || (!this.tree.isStored && size <= MAX_REPORTED_TIE)
    if (!isCounted && this.namesAncestors) return this.ofAncestor(set)
    const number = this.sets.numberOf(set)
    let label = this.ties.get(number)
    if (label === undefined) this.ties.set(number, (label = this.newTie(set, isCounted ? set.key() : undefined)))
    return label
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
    if (this.sets.bytes + this.texts.data.length + LABEL_OVERHEAD * this.ties.size > MAX_TIE_BYTES) this.forgetTies()
    return tally
  }

  private get namesAncestors(): boolean {
    return this.tree.isStored || this.showsTaxids
  }

  private ofAncestor(set: ClassSet): Label {
    const { taxid, name } = this.tree.ancestorOf(set)
    let label = this.byAncestor.get(taxid)
    if (label === undefined) {
      const text = this.addText(this.showsTaxids ? `${taxid}` : name)
      this.byAncestor.set(taxid, (label = newLabel(text, [text], 0, taxid)))
    }
    return label
  }

  private newTie(set: ClassSet, key: string | undefined): Label {
    if (this.namesAncestors) {
      const { text, scored, ancestor } = this.ofAncestor(set)
      return newLabel(text, scored, 0, ancestor, key)
    }
    const ids = set.ids()
    const scored = ids.slice(0, MAX_SCORED).map((id) => this.byClass[id].text)
    return newLabel(this.addNames(ids), scored, 0, ROOT_TAXID, key)
  }

  private addNames(ids: number[]): number {
    const { texts } = this
    for (const id of ids) {
      const { text } = this.byClass[id]
      if (id !== ids[0]) texts.data.appendText(',')
      texts.data.append(texts.data, texts.starts[text], texts.starts[text + 1])
    }
    texts.endItem()
    return texts.count - 1
  }

  private addText(text: string): number {
    this.texts.data.appendText(text)
    this.texts.endItem()
    return this.texts.count - 1
  }

  private forgetTies(): void {
    const { texts, lastingTexts } = this
    this.sets.clear()
    this.ties.clear()
    this.byAncestor.clear()
    texts.count = lastingTexts
    texts.data.length = texts.starts[lastingTexts]
  }
}
