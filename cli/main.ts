#!/usr/bin/env node
import { CommanderError } from 'commander';
import { usageError } from '../core/errors.js';
import { EXIT } from './exit.js';
import { print, printError } from './output.js';
import { createProgram } from './program.js';

// A reader such as `head` may leave early, and a job's progress must not depend on a terminal staying open.
process.stdout.on('error', () => process.exit(process.exitCode ?? EXIT.ok));
process.stderr.on('error', () => {});

const json = process.argv.includes('--json');
try {
  await createProgram().parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) {
    process.exitCode = await printError(error, json);
  } else if (error.exitCode !== 0) {
    // Commander has already explained it on stderr.
    const { code, message, remedy } = usageError(
      'bad-usage',
      error.message.replace(/^error: /, ''),
      'See --help.',
    );
    if (json) print(JSON.stringify({ error: { code, message, remedy } }));
    process.exitCode = EXIT.usage;
  }
}
