/** A command's code is loaded only when it runs, which keeps `--help` quick. */

import { Command } from 'commander';
import { version } from '../core/environment/installation.js';
import { addGuiding } from './declare/agents.js';
import { addControls } from './declare/controls.js';
import { addFinding } from './declare/finding.js';
import { addServices } from './declare/services.js';
import { addStarting } from './declare/starting.js';
import { addWindows } from './declare/windows.js';

const EXIT_CODES = `
Exit codes:
  0 complete              3 halted on a discrepancy
  1 internal error        4 ended with failed records or checks, or at a limit
  2 bad usage or input    5 paused, cancelled or waiting for a person`;

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  stint ${line}`).join('\n')}`;
}

export function createProgram(): Command {
  const program = new Command('stint')
    .description('Runs long LLM jobs that resume after any crash and halt on any discrepancy.')
    .version(version())
    .exitOverride()
    .configureHelp({ subcommandTerm: (each) => each.name() })
    .showHelpAfterError('(add --help for usage)')
    .addHelpText(
      'after',
      examples(
        'run messages.jsonl --out summaries',
        'status summaries',
        'ask "Why did the backup fail?"',
        'agent "Fix the failing tests" --branch',
        'run --help',
      ),
    )
    .addHelpText('after', EXIT_CODES);

  function command(name: string, description: string, ...uses: string[]): Command {
    return program
      .command(name)
      .description(description)
      .option('--json', 'put only JSON on stdout')
      .addHelpText('after', examples(...uses));
  }
  addStarting(program, command);
  addControls(program, command);
  addGuiding(program, command);
  addFinding(program, command);
  addWindows(program, command);
  addServices(program, command);
  return program.commandsGroup('Help:').helpCommand(true);
}
