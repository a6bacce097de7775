// abstract-level's own suite, which needs tape. The argument is the store's options, as JSON.
import suite from 'abstract-level/test/index.js'
import tape from 'tape'
import { LearnedLevel } from '../../src/index.js'
import { scratchPath } from '../support/scratch.js'

const settings = JSON.parse(process.argv[2])

// Not passed to the constructor, because the suite checks exactly which options reach its hooks.
class Configured extends LearnedLevel {
  _open(options) {
    return super._open({ ...settings, ...options })
  }
}

suite({ test: tape, factory: (options) => new Configured(scratchPath(), options) })
