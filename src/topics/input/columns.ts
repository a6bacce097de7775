/** Says what a file's own names do not. A column is given by its name, or by its number counting from 1. */
export interface ColumnOptions {
  labelColumn?: string | number
  textColumn?: string | number
  /** Where the documents' ids are. Without it they have none. */
  idColumn?: string | number
  /** Whether a table's first row names its columns. By default the usual names are recognised. */
  header?: boolean
}

/** Where a row has its label and its text, counting from 0. */
export interface Columns {
  /** -1 if there is none. */
  id: number
  label: number
  texts: number[]
}

/** Most telling first: a file with `label` and `label_text` has numbers in one and names in the other. */
const LABEL_NAMES = [
  'label text',
  'label name',
  'topic',
  'label',
  'category',
  'class',
  'class index',
  'tag',
  'intent',
].concat('sentiment', 'target', 'labels', 'topics', 'categories', 'тема', 'клас', 'категорія', 'мітка')

/** Where there are several, such as a title and a body, they are joined. */
const TEXT_NAMES = [
  'text',
  'title',
  'headline',
  'subject',
  'body',
  'content',
  'description',
  'document',
  'message',
].concat('sentence', 'review', 'comment', 'tweet', 'article', 'abstract', 'summary', 'текст', 'заголовок')

/** A header is looked for in this many rows; what stands above it is a title. */
export const HEADER_ROWS = 10

const HEADING_WORDS = new Set([...LABEL_NAMES, ...TEXT_NAMES, 'type', 'kind'])

export function isShort(cell: string): boolean {
  return cell.length <= 40 && cell.trim().split(/\s+/).length <= 2
}

/** Whether the cell could be a column's name, which may be a phrase or a question. */
export function isHeading(cell: string): boolean {
  return isShort(cell) || (cell.length <= 100 && !/[.!]$/.test(cell.trim()))
}

export function hasHeadingWord(cell: string): boolean {
  return plain(cell)
    .split(' ')
    .some((word) => HEADING_WORDS.has(word))
}

function plain(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, ' ')
}

/** The columns that these names point to. `label` is -1, and `texts` empty, where they point to none. */
export function findColumns(names: string[], { labelColumn, textColumn, idColumn }: ColumnOptions): Columns {
  const plainNames = names.map((name) => (name.length < 100 ? plain(name) : ''))
  const indexOf = (column: string | number): number =>
    typeof column === 'number' ? column - 1 : plainNames.indexOf(plain(column))
  const found = (columns: (string | number)[]): number[] => columns.map(indexOf).filter((index) => index >= 0)
  const id = idColumn === undefined ? -1 : indexOf(idColumn)
  const given = textColumn === undefined ? undefined : found([textColumn])
  const labels = found(labelColumn === undefined ? LABEL_NAMES : [labelColumn])
  const label = labels.find((index) => labelColumn !== undefined || (index !== id && !given?.includes(index))) ?? -1
  const texts = (given ?? found(TEXT_NAMES).filter((index) => index !== id)).filter((index) => index !== label)
  return { id, label, texts: texts.sort((a, b) => a - b) }
}

export function areComplete({ label, texts }: Omit<Columns, 'id'>): boolean {
  return label >= 0 && texts.length > 0
}

/** The options without their column numbers, which any row would match. */
export function namesOnly({ labelColumn, textColumn, idColumn }: ColumnOptions): ColumnOptions {
  const name = (column?: string | number): string | undefined => (typeof column === 'string' ? column : undefined)
  return { labelColumn: name(labelColumn), textColumn: name(textColumn), idColumn: name(idColumn) }
}

export const NAME_THE_COLUMNS = 'name the columns with --label-column and --text-column'
