import test from 'ava'
import { Topics } from '../../src/index.js'
import { scratchPath } from '../support/scratch.js'
import { collect, NEWS } from './fixtures.js'

const topics = new Topics(scratchPath())
test.before(() => topics.learn(NEWS))
test.after.always(() => topics.close())

const byteByByte = (content) => Array.from(Buffer.from(content), (byte) => Buffer.of(byte))

/** Scores are left out. The result must not depend on how the bytes arrive. */
async function output(t, content, options?) {
  const whole = (await collect(topics.classifyLines([content], options))).join('')
  t.is((await collect(topics.classifyLines(byteByByte(content), options))).join(''), whole)
  return whole.replace(/(?<=[\t,:])[01]\.\d+/g, 'S')
}

const LINES = {
  CR: 'goal\rcafé\rorbit\r',
  'CR and a last LF': 'goal\rcafé\rorbit\n',
  'CR twice before LF': 'goal\r\r\ncafé\r\r\norbit\r\r\n',
  CRLF: 'goal\r\ncafé\r\norbit',
  'a CR inside a line': 'goal\r\rmatch\ncafé\rbutter\norbit\rcomet\n',
  'commas and quotation marks': 'Goal, message\n"café, butter" he said\n"orbit\n',
  'a quotation of two lines': '"goal\ncafé"\norbit\n',
  'labels before the texts': 'a\t"goal\nb\tcafé"\nc\torbit\n',
}

for (const [name, content] of Object.entries(LINES)) {
  test(`${name}: an answer a line`, async (t) => t.is(await output(t, content), 'sport\tS\nfood\tS\nspace\tS\n'))
}

const REFUSED = {
  'UTF-16': [Buffer.from('\ufeffgoal\n', 'utf16le'), /line 1: this is not UTF-8/],
  'UTF-16 with no mark': [Buffer.from('goal\n', 'utf16le'), /line 1: .*UTF-16/],
  'Windows-1252': [Buffer.from('goal\ncafé\n', 'latin1'), /line 2: this is not UTF-8/],
  'a CSV header': ['\ufeffid,text\n1,goal\n', /line 1: .*--text-column/],
  'a title above a header': ['Tickets\nlabel;text\nsport;goal\n', /line 2: .*--text-column/],
  'a late cell of two lines': [`${'1,goal\n'.repeat(99)}2,"late\ngoal"\n`, /line 100: .*--text-column/],
  'a TSV cell of two lines': ['1\t"late\ngoal"\n', /line 1: .*--text-column/],
  'one column with a cell of two lines': ['text\n"late\ngoal"\n', /line 2: .*--text-column/],
  'JSON Lines': ['{"text":"goal"}\n', /line 1: .*--text-column/],
  'a JSON array': ['[{"text":"goal"}]\n', /line 1: .*--text-column/],
}

for (const [name, [content, message]] of Object.entries(REFUSED)) {
  test(`${name} is not taken for lines`, async (t) => {
    for (const source of [[content], byteByByte(content)]) {
      await t.throwsAsync(collect(topics.classifyLines(source)), { code: 'LEARNED_BAD_INPUT', message })
    }
    await t.throwsAsync(collect(topics.classifyLines([content], { selfTrain: true })), { message })
  })
}

test('a table is taken for lines on request', async (t) => {
  t.is(await output(t, 'id,text\n1,goal\n', { lines: true }), 'unclassified\tS\nsport\tS\n')
})

const RECORDS = {
  CSV: [
    'Tickets\r\nid,Text\r\n007,"late\r\ngoal, ""wow"""\r\n\r\n8,\r\n9,butter, garlic\r\n',
    'id,Text,topic,score\n007,"late\ngoal, ""wow""",sport,S\n8,,unclassified,S\n9,"butter, garlic",food,S\n',
  ],
  'CSV with formulas': [
    'id;text;=sum\n=1+1;@ann goal;-1.5\n-2+3;orbit\n',
    `id;text;"'=sum";topic;score\n"'=1+1";"'@ann goal";-1.5;sport;S\n"'-2+3";orbit;;space;S\n`,
  ],
  'one column': [
    'text\n"late\ngoal"\nbutter, garlic\n',
    'text,topic,score\n"late\ngoal",sport,S\n"butter, garlic",food,S\n',
  ],
  TSV: [
    'id\ttext\n=1+1\t"Goal" he said\n"007"\t"orbit\ncomet"\n9\tbutter\tgarlic\n',
    'id\ttext\ttopic\tscore\n=1+1\t"Goal" he said\tsport\tS\n"007"\t"orbit\ncomet"\tspace\tS\n9\t"butter\tgarlic"\tfood\tS\n',
  ],
  "R's table": ['"text"\t"n"\n"1"\t"goal"\t5\n', '"text"\t"n"\ttopic\tscore\n"1"\t"goal"\t5\tsport\tS\n'],
  'a header alone': ['id,text\n', 'id,text,topic,score\n'],
  'an empty file': ['', ''],
  'a table that has a topic': ['topic,text\nold,goal\n', 'input_topic,text,topic,score\nold,goal,sport,S\n'],
  'a table with no header': ['1,goal\n2,orbit\n', '1,goal,sport,S\n2,orbit,space,S\n', { textColumn: 2 }],
  'JSON Lines': [
    '{"id": 12345678901234567890, "f":"=1+1", "text":"goal"} \n\n{"text":null}\n',
    '{"id": 12345678901234567890, "f":"=1+1", "text":"goal","topic":"sport","score":S}\n' +
      '{"text":null,"topic":"unclassified","score":0}\n',
  ],
  'JSON that has a topic': [
    '{"a":{"topic":1},"topic":"old","input_topic":"older","text":"goal"}',
    '{"a":{"topic":1},"input_input_topic":"old","input_topic":"older","text":"goal","topic":"sport","score":S}\n',
  ],
  'a JSON array': [
    '[{"text":"goal"},\n {"text":"orbit"}]',
    '[\n{"text":"goal","topic":"sport","score":S},\n{"text":"orbit","topic":"space","score":S}\n]\n',
  ],
  'an empty JSON array': ['[]', '[\n]\n'],
}

for (const [name, [content, expected, options]] of Object.entries(RECORDS)) {
  test(`textColumn writes back ${name}`, async (t) => {
    const written = await output(t, content, { textColumn: 'text', ...options })
    t.is(written.replace(/;0\.\d+/g, ';S'), expected)
  })
}

test('textColumn gives the answers that classify does, and each JSON line as it arrives', async (t) => {
  let read = 0
  function* endless() {
    for (;;) yield `{"n":${++read},"text":"goal butter garlic"}\n`
  }
  const { topic, score, scores } = topics.classify('goal butter garlic')
  for await (const line of topics.classifyLines(endless(), { textColumn: 'text', json: true })) {
    t.deepEqual(JSON.parse(line), { n: 1, text: 'goal butter garlic', topic, score, scores })
    break
  }
  t.is(read, 1)
})

test('textColumn refuses what it cannot write back', async (t) => {
  const refuses = (content, options, message) =>
    t.throwsAsync(collect(topics.classifyLines([content], { textColumn: 'text', ...options })), { message })
  await refuses('id,story\n1,goal\n', {}, /line 1: there is no column called "text"/)
  await refuses('{"story":"goal"}\n', {}, /line 1: .*"text".*the fields are "story"/)
  await refuses('text,id\nsalt, pepper,1\n', {}, /line 2: there are 3 cells/)
  await refuses('id,text\n1,goal\n', { json: true }, /--json/)
  await refuses('id,text\n', { textColumn: 0 }, /textColumn/)
  await refuses('id,text\n', { lines: true }, /--lines/)
})
