// Parsers and options that several commands share. Every command loads this file, so it imports nothing heavy.
import { InvalidArgumentError, Option } from 'commander'

const UNITS = 'KMGT'

/** A parser for whole numbers written in plain digits. */
export function whole(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    const bounds = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`
    throw new InvalidArgumentError(`It must be a whole number ${bounds}.`)
  }
}

export function share(text: string): number {
  if (text.trim() !== '' && Number(text) >= 0 && Number(text) <= 1) return Number(text)
  throw new InvalidArgumentError('It must be a number from 0 to 1.')
}

export function size(text: string): number {
  const match = /^(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?$/i.exec(text)
  if (!match) throw new InvalidArgumentError('It must be a size, such as 512M or 2G.')
  const power = match[2] ? UNITS.indexOf(match[2].toUpperCase()) + 1 : 0
  return Math.floor(Number(match[1]) * 1024 ** power)
}

/** A parser for an option that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

export interface ResourceFlags {
  threads?: number
  memory?: number
}

export function threadsOption(): Option {
  return new Option('-t, --threads <n>', 'worker threads (default: all cores)').argParser(whole(1, 1024))
}

export function memoryOption(): Option {
  return new Option('--memory <size>', 'memory to use, such as 2G (default: a quarter of what there is)').argParser(
    size,
  )
}
