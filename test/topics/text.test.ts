import test from 'ava'
import fc from 'fast-check'
import { ByteBuffer } from '../../src/codec/bytes.js'
import { LANGUAGE_CODES, languageCode, loadLanguage } from '../../src/topics/text/language.js'
import { prepare } from '../../src/topics/text/prepare.js'
import { Tokenizer } from '../../src/topics/text/tokenizer.js'

const english = await loadLanguage('en')
const ukrainian = await loadLanguage('uk')

function tally(terms) {
  const counts = new Map()
  for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1)
  return counts
}

function tokenize(tokenizer, text) {
  const bytes = ByteBuffer.from(Buffer.from(text))
  const { terms, counts, size } = tokenizer.read(bytes, 0, bytes.length)
  return new Map(Array.from({ length: size }, (_, i) => [String(tokenizer.vocabulary.terms.copy(terms[i])), counts[i]]))
}

test('English is lowered, stemmed and lemmatised, less single digits, punctuation and stop words', (t) => {
  t.deepEqual(prepare('The 3 MICE ran, and 9 geese were running!', english), ['mous', 'run', 'goos', 'run'])
  t.deepEqual(prepare("John’s children don't play mp3s", english), ['john', 'child', 'plai', 'mp3'])
})

test('numbers of two to five digits, and names such as C++, are words, but not by the rules of 0.1.0', async (t) => {
  const text = 'Error 503 in C++17, C# and g++: x+y, #401, 7, 1234567, q++z'
  t.deepEqual(prepare(text, english), ['error', '503', 'c++', '17', 'c#', 'g++', 'x', 'y', '401', 'q', 'z'])
  t.deepEqual(prepare(text, await loadLanguage('en', false)), ['error', 'c', 'c', 'g', 'x', 'y', 'q', 'z'])
})

test('Chinese, Japanese and Thai are cut into words, less their stop words', async (t) => {
  t.deepEqual(prepare('足球和篮球', await loadLanguage('zh')), ['足球', '篮球'])
  t.deepEqual(prepare('これはサッカーの試合です', await loadLanguage('ja')), ['サッカー', '試合'])
  t.deepEqual(prepare('ฟุตบอลและอาหาร', await loadLanguage('th')), ['ฟุตบอล', 'อาหาร'])
})

test('Ukrainian forms share a stem, however the apostrophe or stress is written', (t) => {
  t.deepEqual(prepare('Лісом та лісами, у лі́сі', ukrainian), ['ліс', 'ліс', 'ліс'])
  t.deepEqual(prepare("м'яч м’ячем Мʼяча", ukrainian), ['мяч', 'мяч', 'мяч'])
})

test('composed, decomposed and compatibility forms are one word', (t) => {
  t.deepEqual(prepare('café cafe\u0301 CAFÉ ｃａｆé ca\u00adfé', english), Array(5).fill('café'))
  t.deepEqual(prepare('Київ'.normalize('NFD'), ukrainian), prepare('Київ', ukrainian))
})

test('scripts without spaces are cut into words', async (t) => {
  t.true(prepare('我们喜欢足球。', await loadLanguage('none')).includes('足球'))
})

test('every language loads, by code or by name', async (t) => {
  for (const code of LANGUAGE_CODES) t.is(prepare('zebrafish', await loadLanguage(code)).length, 1, code)
  t.deepEqual(prepare('die Häuser', await loadLanguage(languageCode('German'))), ['haus'])
  t.throws(() => languageCode('constructor'), { code: 'LEARNED_BAD_OPTION', message: /unknown language/ })
})

test('the tokenizer agrees with plain preparation on any text', async (t) => {
  const word = fc.oneof(
    fc.stringMatching(/^[a-cA-C1'+#]{1,15}$/),
    fc.stringMatching(/^\d{1,7}$/),
    fc.stringMatching(/^[a-z]{38,42}$/),
    fc.constantFrom('The', "don't", 'Été', 'e\u0301te\u0301', 'М’ЯЧ', 'ёж—уж', 'a\u00a0b', '足球比赛', '😀', '\0'),
  )
  const words = fc.array(fc.tuple(word, fc.constantFrom(' ', '. ', '-', '\t')), { maxLength: 900, size: 'max' })
  for (const language of [english, ukrainian, await loadLanguage('en', false)]) {
    const tokenizer = new Tokenizer(language)
    const agrees = (pairs, cut) => {
      const text = pairs
        .flat()
        .slice(0, cut ? -1 : undefined)
        .join('')
      t.deepEqual(tokenize(tokenizer, text), tally(prepare(text, language)))
    }
    fc.assert(fc.property(words, fc.boolean(), agrees), { numRuns: 25 })
  }
})

test('a word is whole wherever it falls, and a long run of letters is none', (t) => {
  const tokenizer = new Tokenizer(english)
  for (let padding = 4080; padding < 4100; padding++) {
    t.deepEqual(tokenize(tokenizer, `${' '.repeat(padding)}telescope`), tally(['telescop']))
  }
  t.deepEqual(tokenize(tokenizer, `${'x'.repeat(20_500)} orbit`), tally(['orbit']))
})
