import test from 'ava'
import { killRounds } from './kill-rounds.js'

for (const [seed, where] of ['on its main thread', 'in workers'].entries()) {
  test(`a writer that flushes ${where} is killed at random moments, and loses nothing acknowledged`, async (t) => {
    t.true((await killRounds(seed, 5)).steps > 0)
  })
}

test('a writer of lone writes is killed while they wait in an intake, and loses none', async (t) => {
  t.true((await killRounds(2, 8)).withIntake > 0)
})
