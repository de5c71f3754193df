import type { Command } from 'commander';
import { EXIT } from '../../../cli/exit.js';
import { createProgram } from '../../../cli/program.js';

export function factsOfCommands(): string[] {
  const codes = Object.entries(EXIT).map(([meaning, code]) => `exit code ${code} means ${meaning}`);
  return [...factsOf('stint', createProgram()), ...codes];
}

function factsOf(at: string, command: Command): string[] {
  const facts = [at, ...command.aliases().map((alias) => `${at} is also called ${alias}`)];
  for (const [place, { required, variadic }] of command.registeredArguments.entries()) {
    facts.push(`${at} argument ${place + 1}`);
    if (variadic) facts.push(`${at} argument ${place + 1} takes many values`);
    if (required) facts.push(`${at} requires argument ${place + 1}`);
  }
  for (const option of command.options) {
    const takes = option.variadic
      ? 'many values'
      : option.isBoolean() || option.negate
        ? 'no value'
        : 'a value';
    for (const flag of [option.long, option.short]) if (flag) facts.push(`${at} ${flag} takes ${takes}`);
    if (option.mandatory) facts.push(`${at} requires ${option.long}`);
    if (option.defaultValue !== undefined)
      facts.push(`${at} ${option.long} is ${option.defaultValue} unless given`);
  }
  // A hidden command is for the worker of the same release. A hidden flag is documented, as the opposite of another.
  const shown = command.createHelp().visibleCommands(command);
  const commands = command.commands.filter((each) => shown.includes(each));
  return [...facts, ...commands.flatMap((each) => factsOf(`${at} ${each.name()}`, each))];
}
