// Besides the usual rules, this holds the layers of docs/architecture.md apart.

/** Each may import only those after it. */
const FOLDERS = {
  src: ['genome', 'topics', 'level', 'engine', 'models', 'plot', 'bloom', 'io', 'runtime', 'codec'],
  'src/genome': ['classify', 'regions', 'report', 'build', 'packed', 'index', 'sequence'],
  'src/genome/build': ['merge', 'shards', 'sort'],
  'src/engine': [
    'upkeep',
    'write',
    'recovery',
    'compaction',
    'journal',
    'read',
    'version',
    'memtable',
    'table',
    'rows',
    'fs',
  ],
}

/** Neither of these two layers knows of the other. */
const APART = { 'src/genome': ['topics'] }

const ENGINE_ENTRY = {
  group: ['**/engine/**', '!**/engine/index.js'],
  message: 'Import the engine through engine/index.js.',
}
const PUBLIC_LIBRARY = {
  group: ['**/src/**', '!**/src/index.js'],
  message: 'The command line uses the public library.',
}

function above(parent, folder) {
  const siblings = FOLDERS[parent]
  return [...siblings.slice(0, siblings.indexOf(folder)), ...(APART[`${parent}/${folder}`] ?? [])]
}

/** The folders that `path` may not import: those above it, and above each folder that it lies in. */
function forbiddenTo(path) {
  const parent = path.slice(0, path.lastIndexOf('/'))
  return parent in FOLDERS ? [...forbiddenTo(parent), ...above(parent, path.slice(parent.length + 1))] : []
}

function restrict(files, ...patterns) {
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } }
}

const layers = Object.entries(FOLDERS).flatMap(([parent, folders]) =>
  folders.map((folder) => {
    const group = forbiddenTo(`${parent}/${folder}`).map((name) => `**/${name}/**`)
    return restrict(`${parent}/${folder}/**`, ENGINE_ENTRY, { group, message: 'Imports point down the layers only.' })
  }),
)

export default {
  plugins: ['typescript', 'unicorn', 'oxc', 'import'],
  categories: { correctness: 'error' },
  rules: {
    eqeqeq: 'error',
    'prefer-const': 'error',
    'import/no-cycle': ['error', { ignoreTypes: false }],
    'typescript/no-explicit-any': 'error',
    'typescript/no-misused-promises': 'error',
    'unicorn/no-new-array': 'off',
  },
  overrides: [
    {
      files: ['src/**/*.ts', 'tools/**/*.ts'],
      rules: {
        'typescript/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
        'typescript/no-import-type-side-effects': 'error',
        'typescript/explicit-function-return-type': ['error', { allowExpressions: true }],
      },
    },
    restrict('tools/cli/**', PUBLIC_LIBRARY),
    restrict('src/*.ts', ENGINE_ENTRY),
    ...layers,
  ],
  ignorePatterns: ['dist'],
}
