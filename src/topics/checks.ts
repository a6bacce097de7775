import { badInput, badOption, oneOf, StoreError, wholeNumber } from '../errors.js'
import type { ClassifyOptions } from './classifier.js'

const RULES = ['weighted', 'paper']

export function checked<Options extends ClassifyOptions>(options: Options): Options {
  const { rule = 'weighted', minScore, minWeight, top } = options
  oneOf('rule', rule, RULES)
  checkShare('minScore', minScore)
  checkShare('minWeight', minWeight)
  if (top !== undefined) wholeNumber('top', top, 1)
  return options
}

export function checkShare(name: string, value: unknown = 0): void {
  if (typeof value === 'number' && value >= 0 && value <= 1) return
  throw badOption(`${name} must be a number from 0 to 1, not ${String(value)}`)
}

export function checkText(text: string): string {
  if (typeof text === 'string') return text
  throw badInput(`a text must be a string, not ${typeof text}`)
}

export function notOpen(): StoreError {
  return new StoreError('LEVEL_DATABASE_NOT_OPEN', 'the topic store is not open: await its open() first')
}
