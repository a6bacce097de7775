#!/usr/bin/env node
import { createRequire } from 'node:module'
import { Command } from 'commander'
import { addClassifyCommand } from './commands/classify.js'
import { addGenomeCommands } from './commands/genome.js'
import { addRetrainCommand } from './commands/retrain.js'
import { addTopicCommands } from './commands/topics.js'
import { addUpkeepCommands } from './commands/upkeep.js'
import { fail } from './output.js'

// By its path from `dist/bundle`, since the package may be installed under any name.
const { version } = createRequire(import.meta.url)('../../package.json') as { version: string }

const program = new Command('learned-level')
  .description('Index genomes, classify reads and text, and look after the stores that hold them.')
  .version(version)
  .showSuggestionAfterError(false)
  .configureOutput({ outputError: (message, write) => write(message.replace(/^error:/, 'learned-level:')) })

addGenomeCommands(program)
addClassifyCommand(program)
addTopicCommands(program)
addUpkeepCommands(program)
addRetrainCommand(program)

program.parseAsync().catch(fail)
