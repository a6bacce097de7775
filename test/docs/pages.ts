// The examples in the README and docs, as the tests read them.
//
// A `js` block is a whole program, in which a line that ends in `// => value` asserts that value. Of an `sh` block, the
// commands that call learned-level are run, and a `text` block straight after it is their output.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { anchorOf } from '../../tools/bench/summary.js'

export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
]

const BLOCK = /^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?/gms
/** A server never ends, and has tests of its own. */
const COMMAND = /(^|[|&] |npx )learned-level (?!topics serve)/

export function examplesOf(page) {
  return [...readFileSync(page, 'utf8').matchAll(BLOCK)].flatMap(([, language, code, output]) => {
    if (language === 'js') return { program: withAssertions(code), output }
    const commands = language === 'sh' ? commandsIn(code) : []
    return commands.length > 0 ? { script: commands.join('\n'), output } : []
  })
}

function withAssertions(code) {
  return `import assert from 'node:assert/strict'\n${code.replace(/^(.+) \/\/ => (.+)$/gm, 'assert.deepEqual($1, $2)')}`
}

function commandsIn(code) {
  return code
    .replace(/\\\n/g, '')
    .split(/\n| &&/)
    .map((command) => command.trim())
    .filter((command) => COMMAND.test(command))
    .map((command) => command.replaceAll('npx ', ''))
}

/** The files and headings that a page's relative links point to. */
export function linksOf(page) {
  const links = [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)/g)]
  return links.map(([, path, anchor]) => ({ file: path ? join(dirname(page), path) : page, anchor }))
}

export function anchorsOf(page) {
  return [...readFileSync(page, 'utf8').matchAll(/^#+ (.+)/gm)].map(([, heading]) => anchorOf(heading))
}
