// A program need never call `open()`. abstract-level then drops the reason why opening failed, and each call says only
// that the database is not open. This puts the reason back.

/** The calls that abstract-level refuses before they reach the implementation. */
const CALLS = 'get getSync getMany has hasMany put del batch clear iterator keys values snapshot'.split(' ')

type Method = (...args: unknown[]) => unknown

const failures = new WeakMap<object, Error>()

/** Runs `open`. If it fails, the database's calls say why, until it is run again. An open database pays nothing. */
export async function explainingFailure(db: object, open: () => Promise<void>): Promise<void> {
  if (failures.delete(db)) for (const name of CALLS) Reflect.deleteProperty(db, name)
  try {
    await open()
  } catch (error) {
    failures.set(db, failures.get((db as { parent: object }).parent) ?? (error as Error))
    for (const name of CALLS) Reflect.set(db, name, explaining(db, Reflect.get(db, name) as Method))
    throw error
  }
}

/** Adds the reason to an error which says that the database, or an iterator of it, is not open. */
export function withOpenFailure(db: object, thrown: unknown): unknown {
  const cause = failures.get(db)
  const error = thrown as NodeJS.ErrnoException
  if (!cause || error.cause || !error.code?.endsWith('_NOT_OPEN')) return thrown
  return Object.assign(error, { cause, message: `${error.message}: ${cause.message}` })
}

function explaining(db: object, call: Method): Method {
  const explain = (error: unknown): never => {
    throw withOpenFailure(db, error)
  }
  return (...args) => {
    try {
      const result = call.apply(db, args)
      return result instanceof Promise ? result.catch(explain) : result
    } catch (error) {
      return explain(error)
    }
  }
}
