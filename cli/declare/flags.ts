import { type Command, InvalidArgumentError } from 'commander';

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) < 1)
    throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

export function positiveNumber(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text))))
    throw new InvalidArgumentError('Give a number above 0.');
  return Number(text);
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** An option that a folder remembers needs a way to be turned off again. */
export function addSwitch(command: Command, name: string, description: string): void {
  command.option(`--${name}`, description).addOption(command.createOption(`--no-${name}`).hideHelp());
}

export function addReadingFlags(command: Command): Command {
  command
    .optionsGroup('Reading the input:')
    .option('--text-field <name>', 'the field that holds the text (default: guessed)')
    .option('--id-field <name>', 'the field that holds the id (default: guessed)')
    .option('--sheet <name>', 'the sheet of a workbook to read');
  addSwitch(command, 'skip-bad', 'skip and count malformed rows instead of stopping');
  addSwitch(command, 'per-line', 'text and Markdown: a record for each line, not each file');
  addSwitch(command, 'tools', 'chat exports: add tool calls and their results');
  addSwitch(command, 'subagents', "chat exports: add subagents' messages");
  addSwitch(command, 'branches', 'chat exports: add edited and regenerated branches');
  return command;
}

export function addLimitFlags(command: Command): Command {
  return command
    .optionsGroup('Limits:')
    .option('--concurrency <n>', 'calls in flight (default: 16)', wholeNumber)
    .option('--max-tokens <n>', 'the longest answer (default: 2048)', wholeNumber)
    .option('--timeout <seconds>', "the deadline of a call's first try (default: 60)", positiveNumber);
}
