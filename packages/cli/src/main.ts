#!/usr/bin/env node
// The `berth` command. The code of each subcommand is imported only when it runs, which keeps start-up fast.
import { runProgram } from '@berth/base/program';
import { createProgram } from './program.ts';

await runProgram(createProgram());
