import type { Language } from './language.js'
import { normalized } from './normalize.js'

/** Longer runs of letters are encoded data, not words. */
export const MAX_WORD_LENGTH = 40

/** Numbers this long may be codes, such as 503 or 1045. Longer ones are mostly serial numbers, met once. */
const CODE_DIGITS = { least: 2, most: 5 }

/** Soft hyphens, joiners and variation selectors, and the accent that marks stress in Cyrillic text. */
const INVISIBLE = /[\u00ad\u2060]|\u200d|\p{Variation_Selector}|(?<=\p{Script=Cyrillic})\u0301/gu
const APOSTROPHES = /[’ʼ]/g
/** In Ukrainian and Belarusian an apostrophe is part of the spelling, and is often left out. */
const SPELLING_APOSTROPHE = /(?<=\p{Script=Cyrillic})'(?=\p{Script=Cyrillic})/gu
/** The bound keeps the segmenter, which is quadratic, from seeing a long run. */
const RUN = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]{0,999}/gu
/** A letter with `++` or `#` after it is a name. */
const NAME_OR_RUN = new RegExp(`[a-z](?:\\+\\+|#)(?![a-z+#])|${RUN.source}`, 'gu')
const LETTER = /\p{L}/u
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u

let segmenter: Intl.Segmenter | undefined

/** A text's terms, in order: its words in lower case, less stop words and most numbers, as stemmed lemmas. */
export function prepare(text: string, language: Language): string[] {
  const terms: string[] = []
  forEachWord(text, language, (term) => terms.push(term))
  return terms
}

/** For each of a text's terms, the word that first gives it. */
export function wordsByTerm(text: string, language: Language): Map<string, string> {
  const words = new Map<string, string>()
  forEachWord(text, language, (term, word) => words.has(term) || words.set(term, word))
  return words
}

export function isCode(digits: number, { keepsCodes }: Language): boolean {
  return keepsCodes && digits >= CODE_DIGITS.least && digits <= CODE_DIGITS.most
}

function forEachWord(text: string, language: Language, visit: (term: string, word: string) => void): void {
  for (const run of folded(text, language).match(language.keepsCodes ? NAME_OR_RUN : RUN) ?? []) {
    for (const word of UNSPACED.test(run) ? segment(run) : [run]) {
      const term = termOf(word, language)
      if (term !== undefined) visit(term, word)
    }
  }
}

function termOf(word: string, language: Language): string | undefined {
  if (LETTER.test(word)) return word.length <= MAX_WORD_LENGTH ? language.termOf(word) : undefined
  return isCode(word.length, language) ? word : undefined
}

function folded(text: string, { clitics }: Language): string {
  const lower = normalized(text, 'NFKC').toLowerCase().replaceAll('i\u0307', 'i').replace(INVISIBLE, '')
  if (!/['’ʼ]/.test(lower)) return lower
  const plain = lower.replace(APOSTROPHES, "'").replace(SPELLING_APOSTROPHE, '')
  return clitics ? plain.replace(clitics, '') : plain
}

function segment(run: string): string[] {
  segmenter ??= new Intl.Segmenter('und', { granularity: 'word' })
  return Array.from(segmenter.segment(run), ({ segment }) => segment)
}
