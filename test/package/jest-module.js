// Jest's mode for ES modules finds a CommonJS package's names by reading its source.
import { expect, test } from '@jest/globals'
import { LearnedLevel, Level } from 'learned-level'

test('the names can be imported', () => expect([Level, LearnedLevel.name]).toEqual([LearnedLevel, 'LearnedLevel']))
