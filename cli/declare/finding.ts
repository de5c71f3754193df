import type { Command } from 'commander';
import type { Declare } from './parts.js';

export function addFinding(program: Command, _command: Declare): void {
  program.commandsGroup('Use the results:');
}
