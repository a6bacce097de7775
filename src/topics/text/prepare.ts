import type { Language } from './language.js'
import { normalized } from './normalize.js'

/** Longer runs of letters are encoded data, not words. */
export const MAX_WORD_LENGTH = 40

/** Soft hyphens, joiners and variation selectors, and the accent that marks stress in Cyrillic text. */
const INVISIBLE = /[\u00ad\u2060]|\u200d|\p{Variation_Selector}|(?<=\p{Script=Cyrillic})\u0301/gu
const APOSTROPHES = /[’ʼ]/g
/** In Ukrainian and Belarusian an apostrophe is part of the spelling, and is often left out. */
const SPELLING_APOSTROPHE = /(?<=\p{Script=Cyrillic})'(?=\p{Script=Cyrillic})/gu
/** The bound keeps the segmenter, which is quadratic, from seeing a long run. */
const RUN = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]{0,999}/gu
const LETTER = /\p{L}/u
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u

let segmenter: Intl.Segmenter | undefined

/** A text's terms, in order: its words in lower case, less numbers and stop words, as stemmed lemmas. */
export function prepare(text: string, language: Language): string[] {
  const terms: string[] = []
  for (const run of folded(text, language).match(RUN) ?? []) {
    for (const word of UNSPACED.test(run) ? segment(run) : [run]) {
      const term = word.length <= MAX_WORD_LENGTH && LETTER.test(word) ? language.termOf(word) : undefined
      if (term !== undefined) terms.push(term)
    }
  }
  return terms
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
