import type { Backend, TrainedKind } from '../../models/training/options.js'
import type { TableResult } from './retrain-table.js'

/** Costs are the nanoseconds that finding a key's leaf is predicted to take, over all the rows of the tables trained. */
export interface Retraining {
  backend: Backend
  device: string
  model: TrainedKind
  before: number
  /** With the models now in use. */
  after: number
  /** With the trained models, adopted or not. A table whose training diverged counts as it was. */
  trained: number
  /** Whether any table has a new model. */
  adopted: boolean
  tables: { trained: number; adopted: number; diverged: number }
  /** What was gained, or why the old models were kept, in words. */
  summary: string
}

export type TableOutcome = Omit<TableResult, 'published'>

type Figures = Omit<Retraining, 'backend' | 'device' | 'model' | 'summary'>

export function reportOf(outcomes: TableOutcome[]): Figures & Pick<Retraining, 'summary'> {
  const figures = figuresOf(outcomes)
  return { ...figures, summary: inWords(figures) }
}

function figuresOf(outcomes: TableOutcome[]): Figures {
  const rows = outcomes.reduce((sum, outcome) => sum + outcome.rows, 0)
  const mean = (cost: (outcome: TableOutcome) => number): number =>
    outcomes.reduce((sum, outcome) => sum + (cost(outcome) * outcome.rows) / rows, 0)
  const adopted = outcomes.filter((outcome) => outcome.adopted).length
  return {
    before: mean(({ before }) => before),
    after: mean(({ adopted, trained, before }) => (adopted ? trained! : before)),
    trained: mean(({ trained, before }) => trained ?? before),
    adopted: adopted > 0,
    tables: {
      trained: outcomes.length,
      adopted,
      diverged: outcomes.filter(({ trained }) => trained === undefined).length,
    },
  }
}

function inWords({ before, after, trained, tables }: Figures): string {
  const ns = (cost: number): string => `${cost.toFixed(1)} ns`
  if (tables.trained === 0) return 'The store has no tables, so there was nothing to train.'
  if (tables.diverged === tables.trained) return 'Training diverged, so the old models were kept.'
  if (tables.adopted === 0) {
    return `The old models were kept, since the new are no faster: they would find a leaf in ${ns(trained)}, against ${ns(before)}.`
  }
  const which = `${tables.adopted} of ${tables.trained} ${tables.trained === 1 ? 'table' : 'tables'}`
  const change = `Finding a leaf should take ${ns(after)} where it took ${ns(before)}`
  if (after >= before) return `New models were forced on ${which}, though they are no faster. ${change}.`
  const saved = Math.round(100 * (1 - after / before))
  return `New models are in use for ${which}. ${change}: ${saved || 'under 1'}% less. The other steps of a lookup take as long as before.`
}
