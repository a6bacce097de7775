import test from 'ava'
import { SequenceParser } from '../../../src/genome/sequence/parser.js'
import { seededRandom } from '../../../src/models/random.js'
import { referenceRecords } from '../../support/sequences.js'
import { Gathered } from './gather.js'

/** Parses `bytes` in chunks whose sizes come from `nextSize`, and hands every block back for reuse. */
function parse(bytes, nextSize, options = {}) {
  const spare = []
  const parser = new SequenceParser('input', { blockBases: 1000, ...options, spare })
  const gathered = new Gathered()
  let largest = 0
  for (let at = 0; at < bytes.length;) {
    for (const block of parser.push(bytes.subarray(at, (at += nextSize(at))))) {
      gathered.add(block)
      largest = Math.max(largest, block.codes.length)
      spare.push(block)
    }
  }
  gathered.add(parser.finish())
  return { records: gathered.records, text: gathered.text.map(String), largest }
}

function outcome(work) {
  try {
    return work().records
  } catch (error) {
    if (error.code !== 'LEARNED_BAD_INPUT') throw error
    return error.message
  }
}

/** A valid file with every permitted oddity, and the text of each of its records. */
function randomFile(random) {
  const below = (bound) => Math.floor(random() * bound)
  const pick = (choices) => choices[below(choices.length)]
  const word = (alphabet, length) => Array.from({ length }, () => pick(alphabet)).join('')
  const fastq = random() < 0.5
  const end = pick(['\n', '\n', '\r\n', '\r'])
  const noise = () => pick(['', '', '', '', end, `;a >comment${end}`, `#@+${end}`, ` ${end}`])
  const wrap = (text, width) => text.replace(new RegExp(`.{${width}}(?=.)`, 'g'), (line) => line + end) + end
  const records = Array.from({ length: 1 + below(6) }, () => {
    const length = pick([0, 1, below(10), below(200)])
    const bases = wrap(word(pick(['ACGT', 'ACGTacgtUuNnRYX-.']), length), pick([1, 7, 60, 1000]))
    const title = pick(['', ' ']) + word('ab/1|>@+é', below(12)) + pick(['', ' two words', '\tx>y']) + end
    if (!fastq) return `>${title}${noise()}${bases}${noise()}`
    const quality = wrap(word('@+>#;!5I~', length), pick([1, 5, 1000]))
    return `@${title}${bases}+${pick(['', 'other title'])}${end}${quality}${noise()}`
  })
  const whole = pick(['', '\ufeff']) + noise() + records.join('')
  const ended = random() < 0.7
  if (!ended) records.push(records.pop().replace(/[\r\n]+$/, '\n'))
  return { text: ended ? whole : whole.replace(/[\r\n]+$/, ''), records, fastq }
}

test('random files give what a simple reader finds, however they are cut into chunks and blocks', (t) => {
  const random = seededRandom(4)
  for (let round = 0; round < 1500; round++) {
    const { text, records, fastq } = randomFile(random)
    const options = {
      blockBases: 1 + Math.floor(random() ** 3 * 400),
      splitRecords: random() < 0.5,
      minQuality: random() < 0.3 ? 20 : 0,
      keepText: true,
      shared: random() < 0.1,
    }
    const longest = [1, 3, 20, 2000][round % 4]
    const found = parse(Buffer.from(text), () => 1 + Math.floor(random() * longest), options)
    t.deepEqual(found.records, referenceRecords(text, options.minQuality), JSON.stringify(text))
    t.deepEqual(found.text, records)
    if (options.splitRecords && !(fastq && options.minQuality)) t.true(found.largest <= options.blockBases + 1)
  }
})

test('a damaged file gives the same records or the same refusal, however it is cut', (t) => {
  const random = seededRandom(5)
  for (let round = 0; round < 1000; round++) {
    const bytes = Buffer.from(randomFile(random).text)
    bytes[Math.floor(random() * bytes.length)] = random() < 0.5 ? 10 : random() * 256
    t.deepEqual(
      outcome(() => parse(bytes, () => 1, { blockBases: 9, splitRecords: true })),
      outcome(() => parse(bytes, () => bytes.length)),
    )
  }
})

test('wrapped qualities that look like titles are read by length, split at every offset', (t) => {
  const bytes = Buffer.from('@a x\r\nACGT\r\nAC\r\n+a\r\n@III\r\n@I\r\n@b\r\nGG\r\n+\r\n+@')
  for (let cut = 1; cut < bytes.length; cut++) {
    t.deepEqual(parse(bytes, (at) => (at === 0 ? cut : bytes.length)).records, [
      { name: 'a', sequence: 'ACGTAC' },
      { name: 'b', sequence: 'GG' },
    ])
  }
})

test('FASTQ that stops inside a record is refused', (t) => {
  const first = '@a\nAC\n+\nII\n'
  const bytes = Buffer.from(`${first}@b c\nACGT\n+b\nIIII`)
  for (let length = first.length + 1; length < bytes.length; length++) {
    t.throws(() => parse(bytes.subarray(0, length), () => 100), { message: /^input, record 2 \(b?2?\).*(trunc|short)/ })
  }
})

test('exactly ASCII 33 to 126 are qualities, at any place in a word', (t) => {
  for (let byte = 0; byte < 256; byte++) {
    for (let place = 0; place < 5; place++) {
      const quality = Buffer.from('~!~!~')
      quality[place] = byte
      const found = outcome(() => parse(Buffer.concat([Buffer.from('@a\nACGTA\n+\n'), quality]), () => 100))
      t.is(Array.isArray(found), byte >= 33 && byte <= 126)
    }
  }
})
