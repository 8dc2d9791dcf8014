#!/usr/bin/env node
// The `berth` command: runs the services, sends and simulates message files, and imports a fleet.
// Each command is loaded only when it is asked for, so none pays for another's dependencies.
import { FatalError } from '@berth/runtime';
import { EXIT, exitOn } from './failure.ts';
import { createProgram } from './program.ts';
import { forgetEmptyVariables } from './settings.ts';
import { tolerateClosedPipes } from './terminal.ts';

forgetEmptyVariables();
tolerateClosedPipes();
const program = createProgram();
await program.parseAsync().catch(exitOn(FatalError, EXIT.failed));
// A plugin's timers and connections would keep the process alive.
if (program.commands.some((command) => command.getOptionValue('plugin')))
  process.stdout.write('', () => process.stderr.write('', () => process.exit()));
