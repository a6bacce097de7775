import assert from 'node:assert/strict'
import type { Bench, Contender } from '../bench.js'
import { repository } from '../cache.js'
import { emptyNode } from '../commands/contenders.js'
import { learnedLevel } from '../programs.js'
import { timeCommand } from '../timing.js'

export default async function (bench: Bench): Promise<void> {
  const help: Contender = () => timeCommand([...learnedLevel, '--help'], (out) => assert.match(out, /^Usage/))
  await bench.race('`--help`', { ours: help, '`node -e 0`': emptyNode }, { within: { '`node -e 0`': 3 }, repeat: 7 })
  await bench.race(
    'import the library, whole process',
    {
      ours: importing('learned-level', 'LearnedLevel'),
      'classic-level': importing('classic-level', 'ClassicLevel'),
      lmdb: importing('lmdb', 'open'),
    },
    { repeat: 7 },
  )
}

function importing(name: string, member: string): Contender {
  const script = `import { ${member} } from '${name}'; console.log(typeof ${member})`
  const argv = [process.execPath, '--input-type=module', '-e', script]
  return () => timeCommand(argv, (out) => assert.equal(out, 'function\n'), { cwd: repository })
}
