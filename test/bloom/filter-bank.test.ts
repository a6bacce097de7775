import test from 'ava'
import { FilterBank } from '../../src/bloom/filter-bank.js'
import { ByteBuffer } from '../../src/codec/bytes.js'
import { hashBytes } from '../../src/codec/hash.js'

const key = new ByteBuffer()
const hash = new Int32Array(2)
function hashOf(number): [number, number] {
  key.length = 0
  key.appendText(`key-${number}`)
  hashBytes(key.view, 0, key.length, hash, 0)
  return [hash[0], hash[1]]
}

/** The error rate of a blocked filter: the classic formula, averaged over Poisson block loads. */
function expectedErrorRate(entries, { blocks, probes }) {
  const mean = entries / blocks
  let rate = 0
  for (let load = 0, chance = Math.exp(-mean); load < 300; chance *= mean / ++load) {
    rate += chance * (1 - (1 - 1 / 512) ** (probes * load)) ** probes
  }
  return rate
}

for (const bitsPerEntry of [6, 10, 16]) {
  test(`the error rate at ${bitsPerEntry} bits a key matches theory`, (t) => {
    const entries = 100_000
    const trials = 1_000_000
    const bank = new FilterBank(FilterBank.shapeFor(entries, bitsPerEntry, 1))
    for (let i = 0; i < entries; i++) bank.add(...hashOf(i), 0)
    let passed = 0
    for (let i = 0; i < trials; i++) passed += +bank.has(...hashOf(entries + i), 0)
    const ratio = passed / trials / expectedErrorRate(entries, bank.shape)
    t.true(ratio > 0.85 && ratio < 1.2, `measured ${ratio} times the theory`)
  })
}

test('lanes of very different sizes lose no key and share one error rate', (t) => {
  const entries = 100_000
  const laneOf = (i) => (i % 10 === 0 ? 1 + ((i / 10) % 40) : 0)
  const bank = new FilterBank(FilterBank.shapeFor(entries, 10, 25))
  for (let i = 0; i < entries; i++) bank.add(...hashOf(i), laneOf(i))
  let missed = 0
  for (let i = 0; i < entries; i++) {
    const lane = laneOf(i)
    const inMask = (bank.lanesOf(...hashOf(i), Math.floor(lane / 25)) >> (lane % 25)) & 1
    if (!inMask || !bank.has(...hashOf(i), lane)) missed++
  }
  t.is(missed, 0)
  for (const lane of [0, 7, 24, 33]) {
    let passed = 0
    for (let i = 0; i < entries; i++) passed += +bank.has(...hashOf(entries + i), lane)
    t.true(passed / entries < 0.016, `lane ${lane} passed ${passed}`)
  }
})
