const MAX_MARKS = 64

/** The two halfwidth sound marks are letters, but decompose to combining marks. */
const MARK_RUN = new RegExp(`[\\p{M}\\uff9e\\uff9f]{${MAX_MARKS}}`, 'gu')
const WORD_JOINER = '\u2060'

/** Normalising sorts each run of combining marks in quadratic time, so a run longer than any word's is broken up. */
export function normalized(text: string, form: 'NFC' | 'NFKC'): string {
  return (text.length < MAX_MARKS ? text : text.replace(MARK_RUN, `$&${WORD_JOINER}`)).normalize(form)
}
