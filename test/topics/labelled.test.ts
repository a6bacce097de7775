import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import test from 'ava'
import fc from 'fast-check'
import Papa from 'papaparse'
import { RowReader } from '../../src/topics/input/rows.js'
import { readLabelled } from '../../src/topics/topics.js'
import { scratchPath } from '../support/scratch.js'
import { collect, fileWith, NEWS } from './fixtures.js'

const quote = (text) => `"${text.replaceAll('"', '""')}"`
const lines = (line, end = '\n') => NEWS.map((document, at) => line(document, at) + end).join('')
const tsv = lines(({ topic, text }) => `${topic}\t${text}`)
const csv = lines(({ topic, text }) => `${topic},${quote(text)}`)
const broken = (text) => quote(text.replace(' ', '\r\n\r\n'))

/** Learning sees only the words. */
const essence = (documents) => documents.map(({ topic, text }) => [topic, ...text.match(/\p{L}+/gu)].join(' '))
const read = async (content, options) => essence(await collect(readLabelled(fileWith(content), options)))

const SAME = {
  TSV: [tsv],
  gzip: [gzipSync(tsv)],
  'no final line end': [tsv.trimEnd()],
  'a byte-order mark and CRLF': [`\ufeff${tsv.replaceAll('\n', '\r\n')}`],
  CR: [tsv.replaceAll('\n', '\r')],
  'blank rows and padded labels': [`\n${lines(({ topic, text }) => ` ${topic}\u00a0\t${text}`, '\n\t\n \n')}`],
  "a spreadsheet's TSV": [lines(({ topic, text }) => `${quote(topic)}\t${broken(text)}`)],
  'TSV with stray quotation marks': [lines(({ topic, text }, at) => `${topic}\t${at % 3 ? `${text}"` : `"${text}`}`)],
  CSV: [csv],
  'CSV with unquoted commas': [lines(({ topic, text }) => `${topic},${text}`)],
  'CSV with a space after the comma': [lines(({ topic, text }) => `${topic}, ${quote(text)}`)],
  'semicolons and quoted line breaks': [lines(({ topic, text }) => `${topic};${broken(text)}`, '\r\n;\r\n')],
  'a line that names the delimiter': [`sep=,\n${csv}`],
  'a header': [`Label,Text\n${csv}`],
  'a header with one usual name': [`kind\ttext\n${tsv}`],
  'a title above the header': [`sep=,\nNews, sorted by desk\n,\n"topic","text"\n${csv}`],
  'files joined end to end': [`\ufefflabel\ttext\n${tsv.replace('\nfood', '\n\ufefflabel\ttext\nfood')}`],
  'other columns, in another order': [
    `id;text;category\n${lines(({ topic, text }, at) => `${at};${quote(text)};${topic}`)}`,
  ],
  'a title and a body': [`class,title,body\n${lines(({ topic, text }) => `${topic},${text.replace(' ', ',')}`)}`],
  'columns named by the caller': [
    `a,b,c\n${lines(({ topic, text }) => `x,${quote(text)},${topic}`)}`,
    { labelColumn: 'c', textColumn: 'B' },
  ],
  'columns numbered by the caller': [lines(({ topic, text }) => `${text}\t${topic}`), { labelColumn: 2 }],
  'an unusual header, declared': [`desk,story\n${csv}`, { header: true }],
  'JSON Lines': [lines((document) => JSON.stringify({ id: 1, ...document }), '\r\n\n')],
  'fastText lines': [lines(({ topic, text }) => `__label__${topic} ${text}`)],
  'fastText lines with a comma': [lines(({ topic, text }) => `__label__${topic}, ${text}`)],
  'fastText lines saved as CSV': [lines(({ topic, text }) => `__label__${topic};${quote(text)}`)],
  'fastText lines in quotation marks': [lines(({ topic, text }) => quote(`__label__${topic} ${text}`))],
  "fastText's labels in a table": [`label,text\n${lines(({ topic, text }) => `__label__${topic},${quote(text)}`)}`],
  "R's row numbers": [`"label"\t"text"\n${lines(({ topic, text }, at) => `"${at + 1}"\t"${topic}"\t${quote(text)}`)}`],
  "R's row names": [`text,label\n${lines(({ topic, text }, at) => `doc${at},${quote(text)},${topic}`)}`],
  "R's row numbers under unusual names": [`desk\tstory\n${lines(({ topic, text }, at) => `${at}\t${topic}\t${text}`)}`],
  'a delimiter after each row': [`label,text\n${csv.replaceAll('\n', ',\n')}`],
  'a header with one usual name and a phrase': [`Category,What the customer wrote\n${csv}`],
  'a quoted TSV cell with a line break and a tab': [
    lines(({ topic, text }) => `${topic}\t${quote(text.replace(' ', '\n').replace(' ', '\t'))}`),
  ],
  'such a cell before the label': [
    `text\tlabel\n${lines(({ topic, text }) => `${quote(text.replace(' ', '\t').replace(' ', '\n'))}\t${topic}`)}`,
  ],
  'spaces between quoted cells': [`"text", "label"\n${lines(({ topic, text }) => `${quote(text)} , "${topic}"`)}`],
  'a space and a stray quotation mark': [lines(({ topic, text }) => `${topic}, "${text}`)],
  'CR, with LF in quoted cells': [
    `label,text\r${lines(({ topic, text }) => `${topic},${quote(text.replace(' ', '\n'))}`, '\r')}`,
  ],
  'a CR inside the first text': [tsv.replace(' ', '\r')],
  'a JSON array on one line': [JSON.stringify(NEWS)],
  'a JSON array on many lines': [
    JSON.stringify(
      NEWS.map((item) => ({ id: ['],\\"{\\', {}], ...item })),
      null,
      2,
    ),
  ],
}

for (const [name, [content, options]] of Object.entries(SAME)) {
  test(`${name} gives the clean file's documents`, async (t) =>
    t.deepEqual(await read(content, options), essence(NEWS)))
}

const REFUSED = {
  'a row with no tab': [`${tsv}just words\n`, /line 7: expected a label and a text with a tab/],
  'an empty label': [`${tsv}\twords\n`, /line 7: the label is empty/],
  'a label with a comma': [`${tsv}a,b\twords\n`, /line 7: "a,b" .* has a comma/],
  'the label "unclassified"': [`${tsv}unclassified\twords\n`, /line 7: "unclassified"/],
  'an open quotation mark': [`a,"one\ntwo"\nb,"three\nc,four\n`, /line 3: a quotation mark/],
  'a quotation mark that would swallow rows': [`a,"one\n${csv}`, /line 1: a quotation mark/],
  'an unusual header': [`desk,story\n${csv}`, /line 1: "desk" could be a label or a column's name/],
  'a header that names no label': [`id,desk,text\n1,sport,a late goal won it\n`, /line 1: .*--label-column/],
  'texts before labels': [
    Array.from({ length: 30 }, (_, n) => `story ${n}\tsport\n`).join(''),
    /line 1: nearly every row/,
  ],
  'a few texts before labels': ['a very late goal\tsport\nbake the bread\tfood\n', /line 1: nearly every row/],
  'an unquoted comma before the label': ['text,label\nsalt, pepper,food\n', /line 2: there are 3 cells/],
  'Latin-1': [Buffer.from(tsv, 'latin1'), /line 4: this is not UTF-8/],
  'UTF-16': [Buffer.from(`\ufeff${tsv}`, 'utf16le'), /line 1: this is not UTF-8/],
  'broken JSON': ['{"label":"a","text":"b"}\n{"label":', /line 2: expected JSON Lines/],
  'JSON with no text': ['{"label":"a"}\n', /line 1: expected a "label" and a "text"/],
  'a fastText line with no label': ['__label__a b\nc\n', /line 2: there is no __label__/],
  'a header of phrases': [`Ticket type,What the customer wrote\n${csv}`, /line 1: "Ticket type" could be a label or/],
  'a header unlike the labels': [`Desk,What the reporter wrote\n${csv}`, /line 1: "Desk" could be a label or/],
  'a short header over one row a topic': ['label,text\ndoc1,a,b c\ndoc2,d,e f\n', /line 1: the header has fewer cells/],
  'short texts before labels': [
    '"goal", "sport"\n"match", "sport"\n"bread", "food"\n"butter", "food"\n',
    /nearly every/,
  ],
  'texts with commas before labels': [lines(({ topic, text }) => `${quote(text)}, "${topic}"`), /nearly every row/],
  'row numbers with no header': [lines(({ topic, text }, at) => `${at}\t${topic}\t${text}`), /nearly every row/],
  'quoted lines that may be rows': [`${tsv}sport\t"a\nfood\tb\nmusic\tc"\n`, /line 7: .* one quoted cell or rows/],
  'a JSON array that is cut short': [JSON.stringify(NEWS).slice(0, -30), /line 1: the JSON array is not closed/],
  'a comment above JSON Lines': [`// News\n${lines((item) => JSON.stringify(item))}`, /line 1: this is not JSON/],
  'a JSON array of arrays': ['[["sport","goal"]]', /line 1: expected an object/],
  'an array inside a JSON object': [JSON.stringify({ data: NEWS }), /line 1: .*the fields are "data"/],
  'a row of a million commas': [`${csv}a${','.repeat(1e6)}\n`, /line 7: there are more than 100,000 cells/],
  'such a row with a quoted cell': [`a,"b"${','.repeat(1e6)}\n`, /line 1: there are more than 100,000 cells/],
  'an empty file': ['\n', /has no labelled documents/],
}

for (const [name, [content, message]] of Object.entries(REFUSED)) {
  test(`${name} is refused by name`, async (t) => {
    await t.throwsAsync(read(content), { code: 'LEARNED_BAD_INPUT', message })
  })
}

test('files that only resemble odd ones are read as they are', async (t) => {
  t.deepEqual(await read(`music\tviolin and cello\n${tsv}`), ['music violin and cello', ...essence(NEWS)])
  t.deepEqual(await read('label,text\nsport,late, won\nfood,fry, stir\n'), ['sport late won', 'food fry stir'])
  t.deepEqual(await read(`sport,"goal${','.repeat(1e6)}"\n`), ['sport goal'])
  t.deepEqual(await read('__label__a,__label__b text\n'), ['a text', 'b text'])
})

test('lines that end in CR are read past the length of a document', async (t) => {
  const line = `sport\t${' '.repeat(1 << 20)}goal\r`
  t.deepEqual(await read(line.repeat(65)), Array(65).fill('sport goal'))
})

test('quoted cells and line numbers carry over from one chunk of a file to the next', async (t) => {
  for (const delimiter of [',', '\t']) {
    const content = `sport${delimiter}"${'goal\n'.repeat(999)}goal"\n`.repeat(300)
    t.deepEqual(await read(content), Array(300).fill(`sport${' goal'.repeat(1000)}`))
    await t.throwsAsync(read(`${content}oops\n`), { message: /line 300001:/ })
  }
})

test('the rows that a CSV library writes are read back, however the lines are batched', (t) => {
  const cell = fc.string({ unit: fc.constantFrom('a', ' ', '"', ',', '\t', '\n'), maxLength: 6 })
  const table = fc.array(
    fc.array(cell, { maxLength: 3 }).map((cells) => [...cells, 'z']),
    { minLength: 1 },
  )
  const readsBack = (rows, delimiter, size) => {
    const all = Papa.unparse(rows, { delimiter, newline: '\n' }).split('\n')
    const reader = new RowReader('table', delimiter)
    const found = []
    for (let at = 0; at < all.length; at += size) {
      found.push(...reader.read({ first: at + 1, lines: all.slice(at, at + size) }))
    }
    found.push(...reader.finish())
    t.deepEqual(
      found.map(({ cells }) => cells),
      rows,
    )
    t.is(found.map(({ source }) => source).join('\n'), all.join('\n'))
  }
  fc.assert(fc.property(table, fc.constantFrom(',', '\t'), fc.integer({ min: 1, max: 9 }), readsBack), { numRuns: 500 })
})

test('a stray quotation mark in TSV does not hold back the rest of the file', (t) => {
  const lines = ['sport\t"goal', ...Array(20_000).fill('food\tbutter')]
  t.is([...new RowReader('table', '\t').read({ first: 1, lines })].length, lines.length)
})

test('a folder holds a folder a topic, or is one', async (t) => {
  const folder = scratchPath('corpus')
  NEWS.forEach(({ topic, text }, at) => {
    mkdirSync(join(folder, topic), { recursive: true })
    writeFileSync(join(folder, topic, `${at}.txt`), `\ufeff${text.replace(' ', '\r\n')}`)
    writeFileSync(join(folder, topic, '.DS_Store'), '\0\0')
  })
  writeFileSync(join(folder, 'README'), 'About these files')
  t.deepEqual(essence(await collect(readLabelled(folder))).sort(), essence(NEWS).sort())
  t.deepEqual(essence(await collect(readLabelled(`${folder}/sport/`))), essence(NEWS.slice(0, 2)))
})
