// Usage: npm run soak -- [rounds] [first seed]. Each seed has a store of its own, and 25 rounds.
import { killRounds } from './kill-rounds.js'

const ROUNDS_A_SEED = 25
const [rounds = 1000, firstSeed = 0] = process.argv.slice(2).map(Number)

for (let seed = firstSeed, left = rounds; left > 0; seed++, left -= ROUNDS_A_SEED) {
  const kills = Math.min(left, ROUNDS_A_SEED)
  const { steps, whileOpening, withIntake } = await killRounds(seed, kills)
  console.log(
    `seed ${seed}: ${kills} kills, ${whileOpening} before any write, ${withIntake} with an intake; all ${steps} steps kept`,
  )
}
