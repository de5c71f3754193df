import { InvalidArgumentError } from 'commander';
import { addLimitFlags, addReadingFlags, PROVIDER, wholeNumber, wholeNumberOrZero } from './flags.js';
import { action, DETACH, type Declare } from './parts.js';

function items(text: string): string[] {
  return text.split(',').map((item) => item.trim());
}

function lengths(text: string): number[] {
  return items(text).map((item) => {
    const [, figure, thousands] = /^([1-9]\d*)(k?)$/i.exec(item) ?? [];
    if (figure === undefined) throw new InvalidArgumentError('Give numbers of tokens, such as 5000,50k.');
    return Number(figure) * (thousands ? 1000 : 1);
  });
}

function depths(text: string): number[] {
  return items(text).map((item) => {
    if (!/^\d+(\.\d+)?%?$/.test(item)) throw new InvalidArgumentError('Give percentages, such as 0,50,100.');
    return Number.parseFloat(item);
  });
}

export function addProbe(command: Declare): void {
  const probe = command(
    'probe',
    'Measure how long a window a model can be trusted to read',
    'probe --estimate',
    'probe --model claude-sonnet-5-6 --lengths 5k,30k --budget 10',
    'probe --tasks needle,control --depths 0,25,50,75,100 --trials 20',
    'probe --filler ~/contracts',
  )
    .option(...PROVIDER)
    .option('--model <id>', 'the model to measure (default: claude-haiku-5-5)')
    .option('--effort <level>', 'how much the model thinks: none, low, medium or high (default: none)')
    .option('--estimate', 'print the tokens, cost and time, and stop')
    .option('--fresh', 'measure again, although the ledger has the same probe')
    .option('--yes', 'do not ask before a probe that may cost over $5')
    .option(...DETACH)
    .optionsGroup('The grid:')
    .option(
      '--tasks <t,..>',
      'needle, distractors, chain, indirect, prohibition, restated, aggregate, control (default: all)',
      items,
    )
    .option('--lengths <n,..>', 'tokens in a window (default: 5000,50000,100000)', lengths)
    .option('--depths <percent,..>', 'how far in the fact is buried (default: 0,50,100)', depths)
    .option('--trials <n>', 'calls for each task, length and depth (default: 6)', wholeNumber)
    .option('--seed <n>', 'decides the facts and the filler (default: 1)', wholeNumberOrZero)
    .option('--filler <input...>', 'bury the facts in these documents (default: generated prose)');
  addLimitFlags(addReadingFlags(probe), { kinds: ['probe'] }).action(
    action(async () => (await import('../commands/probe.js')).probe),
  );
}
