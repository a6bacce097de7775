// Compiles each schema to its own module, so that a command loads only the messages that it reads.
import { mkdirSync, readdirSync, rmSync } from 'node:fs'
import { promisify } from 'node:util'
import { pbjs } from 'protobufjs-cli'

const flags = '--target static-module --wrap esm --dts --force-number --null-semantics'.split(' ')
const unused = ['create', 'verify', 'convert', 'delimited', 'typeurl', 'service'].map((part) => `--no-${part}`)

rmSync('dist', { recursive: true, force: true })
mkdirSync('dist/proto', { recursive: true })
for (const schema of readdirSync('proto')) {
  const name = schema.replace(/\.proto$/, '')
  const output = ['--root', `learned-level/${name}`, '--out', `dist/proto/${name}.js`]
  await promisify(pbjs.main)([...flags, ...unused, ...output, `proto/${schema}`])
}
