import { createRequire } from 'node:module'
import { badOption } from '../../errors.js'

/** What text preparation needs to know about a language. Words are in lower case. */
export interface Language {
  code: string
  /** Whether numbers such as `503`, and names such as `c++`, are words. Stores made by 0.1.0 drop them. */
  keepsCodes: boolean
  /** Matches what apostrophes attach to a word without adding to its meaning, such as the `'s` of `john's`. */
  clitics?: RegExp
  /** The word's lemma, stemmed, or undefined for a stop word. */
  termOf(word: string): string | undefined
}

/** By ISO 639-1 code: the name of the language and its stemmer, and that of its list of stop words. */
const LANGUAGES: Record<string, [name?: string, stopWords?: string]> = {
  ar: ['arabic', 'ara'],
  bg: ['bulgarian', 'bul'],
  da: ['danish', 'dan'],
  de: ['german', 'deu'],
  el: ['greek', 'ell'],
  en: ['english', 'eng'],
  es: ['spanish', 'spa'],
  fi: ['finnish', 'fin'],
  fr: ['french', 'fra'],
  ga: ['irish', 'gle'],
  hi: ['indian', 'hin'],
  hu: ['hungarian', 'hun'],
  hy: ['armenian', 'hye'],
  id: ['indonesian', 'ind'],
  it: ['italian', 'ita'],
  ja: ['japanese', 'jpn'],
  lt: ['lithuanian', 'lit'],
  ne: ['nepali'],
  nl: ['dutch', 'nld'],
  no: ['norwegian', 'nob'],
  pt: ['portuguese', 'por'],
  ro: ['romanian', 'ron'],
  ru: ['russian', 'rus'],
  sa: ['sanskrit'],
  sr: ['serbian'],
  sv: ['swedish', 'swe'],
  ta: ['tamil'],
  th: ['thai', 'tha'],
  tr: ['turkish', 'tur'],
  uk: ['ukrainian', 'ukr'],
  zh: ['chinese', 'zho'],
  none: [],
}

const UNSTEMMED = ['ja', 'th', 'zh', 'none']

export const LANGUAGE_CODES = Object.keys(LANGUAGES)

// Importing a CommonJS package scans its source for exports first, which every cold start would pay for.
const require = createRequire(import.meta.url)

/** The code of a language given by its code or its English name. */
export function languageCode(name: string): string {
  const lower = String(name).toLowerCase()
  const code = LANGUAGE_CODES.find((code) => code === lower || LANGUAGES[code][0] === lower)
  if (code !== undefined) return code
  throw badOption(`unknown language "${name}": use one of ${LANGUAGE_CODES.join(', ')}`)
}

export async function loadLanguage(code: string, keepsCodes = true): Promise<Language> {
  const [name, listName] = LANGUAGES[code]
  const stopWords = new Set(listName && (require('stopword') as Record<string, string[]>)[listName])
  if (code === 'en') return { code, keepsCodes, ...(await english(stopWords)) }
  const { stemmer } = (UNSTEMMED.includes(code) ? { stemmer: String } : await import(`@orama/stemmers/${name}`)) as {
    stemmer: (word: string) => string
  }
  return { code, keepsCodes, termOf: (word) => (stopWords.has(word) ? undefined : stemmer(word) || word) }
}

/** The stemmer undoes regular inflection, so only irregular forms need a dictionary to find their lemma. */
async function english(stopWords: Set<string>): Promise<Pick<Language, 'clitics' | 'termOf'>> {
  const verbs = require('english-verbs-irregular/dist/verbs.json') as Record<string, string[][]>
  const [{ stemmer }, { default: plurals }] = await Promise.all([import('stemmer'), import('irregular-plurals')])
  const lemmas = new Map<string, string>()
  for (const [verb, forms] of Object.entries(verbs)) for (const form of forms.flat()) lemmas.set(form, verb)
  for (const [noun, plural] of plurals) lemmas.set(plural, noun)
  for (const word of stopWords) lemmas.set(word, '')
  return {
    clitics: /(?<![a-z])[a-z]+n't\b|(?<=[a-z\d])'(?:s|d|m|ll|re|ve)\b/g,
    termOf: (word) => stemmer(lemmas.get(word) ?? word) || undefined,
  }
}
