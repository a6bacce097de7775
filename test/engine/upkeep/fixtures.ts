import { Level } from 'level'
import { Topics } from '../../../src/index.js'
import { scratchPath } from '../../support/scratch.js'

export async function levelWith(operations) {
  const level = new Level(scratchPath('level'))
  await level.batch(operations)
  await level.close()
  return level.location
}

export async function topicStore() {
  const topics = new Topics(scratchPath())
  await topics.learn([
    { topic: 'sport', text: 'a late goal' },
    { topic: 'food', text: 'butter and flour' },
  ])
  await topics.close()
  return topics.location
}

export function failsWith(t, { status, stderr }, cause) {
  t.is(status, 1)
  t.regex(stderr, /^learned-level: [^\n]*\n$/)
  t.regex(stderr, cause)
}
