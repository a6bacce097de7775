// Compiled beside the real `level` and `classic-level`, and not run.
import type { ClassicLevel } from 'classic-level'
import { LevelDatastore } from 'datastore-level'
import * as ours from 'learned-level'
import type { Level } from 'level'

export const levels: Level<string, number>[] = [
  new ours.Level<string, number>('a'),
  new ours.LearnedLevel<string, number>('b'),
]
export const classics: ClassicLevel[] = [new ours.ClassicLevel('a'), new ours.Level('b')]
export const datastore = new LevelDatastore(new ours.Level<string, Uint8Array>('a', { valueEncoding: 'view' }))

// @ts-expect-error Under its other names, it still says that a key may be missing.
export const value: string = await new ours.ClassicLevel('a').get('key')
