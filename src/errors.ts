export type ErrorCode =
  | 'LEVEL_ABORTED'
  | 'LEVEL_CORRUPTION'
  | 'LEVEL_DATABASE_NOT_OPEN'
  | 'LEVEL_INVALID_KEY'
  | 'LEVEL_INVALID_VALUE'
  | 'LEVEL_IO_ERROR'
  | 'LEVEL_LOCKED'
  | 'LEVEL_NOT_SUPPORTED'
  | 'LEVEL_READONLY'
  | 'LEARNED_BAD_INPUT'
  | 'LEARNED_BAD_OPTION'
  | 'LEARNED_CLASS_EXISTS'
  | 'LEARNED_NEWER_FORMAT'
  | 'LEARNED_NOT_A_STORE'
  | 'LEARNED_OUT_OF_RANGE'
  | 'LEARNED_STORE_EXISTS'
  | 'LEARNED_UNKNOWN_CLASS'

/** An error with a stable `code`. The `LEVEL_` codes mean what they mean in abstract-level. */
export class StoreError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    cause?: unknown,
  ) {
    super(message, cause === undefined ? undefined : { cause })
    if (code === 'LEVEL_ABORTED') this.name = 'AbortError'
  }
}

export function corruption(file: string, problem: string, cause?: unknown): StoreError {
  return new StoreError('LEVEL_CORRUPTION', `${file} is damaged: ${problem}`, cause)
}

export function badInput(message: string, cause?: unknown): StoreError {
  return new StoreError('LEARNED_BAD_INPUT', message, cause)
}

export function badOption(message: string): StoreError {
  return new StoreError('LEARNED_BAD_OPTION', message)
}

export function aborted(): StoreError {
  return new StoreError('LEVEL_ABORTED', 'Operation has been aborted')
}

/** Whether the error, or one that caused it, has this code. `instanceof` would miss errors of another realm. */
export function hasCode(error: unknown, code: string): boolean {
  if (typeof error !== 'object' || error === null) return false
  return ('code' in error && error.code === code) || ('cause' in error && hasCode(error.cause, code))
}

/** Returns `value` if it is a whole number within the bounds, and otherwise throws an error that names it. */
export function wholeNumber(name: string, value: unknown, min: number, max = Number.MAX_SAFE_INTEGER): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value
  const bounds = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`
  throw badOption(`${name} must be a whole number ${bounds}, not ${String(value)}`)
}

/** The same for one of some words. */
export function oneOf<Choice extends string>(name: string, value: unknown, choices: readonly Choice[]): Choice {
  if (choices.includes(value as Choice)) return value as Choice
  throw badOption(`${name} must be one of ${choices.join(', ')}, not ${String(value)}`)
}

export function checkLocation(location: unknown): string {
  if (typeof location === 'string' && location !== '') return location
  throw new TypeError("The first argument 'location' must be a non-empty string")
}
