// Routes support tickets to a desk. Run it with: node examples/topics.js
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { readLabelled, Topics } from 'learned-level'

const location = await mkdtemp(join(tmpdir(), 'tickets-'))
const topics = new Topics(location, { language: 'en' })
await topics.open()
await topics.learn(readLabelled(fileURLToPath(new URL('topics.tsv', import.meta.url))))

function route(ticket) {
  const { topic = 'a person', score } = topics.classify(ticket, { minScore: 0.6 })
  console.log(`${ticket} -> ${topic} (${score.toFixed(2)})`)
}

route('Why are you charging my cards again?')
route('Two parcels are still missing')
route('The app keeps crashing')

// A new topic needs no retraining.
await topics.learn([{ topic: 'bugs', text: 'The app crashes with an error whenever I open the camera' }])
route('The app keeps crashing')

// An agent corrects a mistake. With its id, the ticket can be relabelled or taken back later.
const ticket = 'The courier charged me for the parcel'
route(ticket)
await topics.learn({ id: 'T-1041', topic: 'billing', text: ticket })
route(ticket)

console.log(topics.explain('My card was charged twice').words)

await topics.close()
await rm(location, { recursive: true })
