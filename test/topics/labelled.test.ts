import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import test from 'ava'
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
  'an empty file': ['\n', /has no labelled documents/],
}

for (const [name, [content, message]] of Object.entries(REFUSED)) {
  test(`${name} is refused by name`, async (t) => {
    await t.throwsAsync(read(content), { code: 'LEARNED_BAD_INPUT', message })
  })
}

test('quoted cells and line numbers carry over from one chunk of a file to the next', async (t) => {
  for (const delimiter of [',', '\t']) {
    const content = `sport${delimiter}"${'goal\n'.repeat(999)}goal"\n`.repeat(300)
    t.deepEqual(await read(content), Array(300).fill(`sport${' goal'.repeat(1000)}`))
    await t.throwsAsync(read(`${content}oops\n`), { message: /line 300001:/ })
  }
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
