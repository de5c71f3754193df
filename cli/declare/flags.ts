import { type Command, InvalidArgumentError } from 'commander';

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) < 1)
    throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

export function wholeNumberOrZero(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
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
    .option('--query <sql>', 'the rows to read from a postgres:// input')
    .option('--sheet <name>', 'the sheet of a workbook to read')
    .option('--encoding <name>', 'the encoding of text files, such as windows-1250 (default: detected)')
    .option(
      '--header-rows <n>',
      "how many of a sheet's first rows are its header (default: detected)",
      wholeNumberOrZero,
    )
    .option(
      '--include <glob>',
      'in a folder, read these files, such as source code or images; may be repeated',
      repeated,
    );
  addSwitch(command, 'per-page', 'documents: a record for each page, not each file');
  addSwitch(command, 'skip-bad', 'skip and count malformed rows instead of stopping');
  addSwitch(command, 'per-line', 'text and Markdown: a record for each line, not each file');
  addSwitch(command, 'tools', 'chat exports: add tool calls and their results');
  addSwitch(command, 'subagents', "chat exports: add subagents' messages");
  addSwitch(command, 'branches', 'chat exports: add edited and regenerated branches');
  return command;
}

export const STEP = ['--step <name>', "one of the job's steps (default: the last)"] as const;

export const PROVIDER = [
  '--provider <name>',
  'anthropic, openai (and servers that speak its API), bedrock or vertex (default: anthropic)',
] as const;

export function addNotifyFlag(command: Command): Command {
  return command.option(
    '--notify <url|command>',
    'a webhook or a command, told when the job ends or needs a person',
    (text) => (/^https?:\/\//i.test(text) ? { url: text } : { run: text }),
  );
}

function dollars(text: string): number {
  return positiveNumber(text.replace(/^\$/, ''));
}

function prices(text: string, earlier: unknown): Record<string, unknown> {
  const [, model, list = ''] = /^(.+)=([^=]+)$/.exec(text) ?? [];
  const figures = list.split(',').map((figure) => (/^\d*\.?\d+$/.test(figure.trim()) ? Number(figure) : -1));
  if (model === undefined || figures.length < 2 || figures.length > 4 || figures.includes(-1)) {
    throw new InvalidArgumentError(
      'Give MODEL=INPUT,OUTPUT[,CACHE_WRITE,CACHE_READ] in dollars per million tokens, such as my-model=0.5,2.',
    );
  }
  const [input, output, cacheWrite, cacheRead] = figures;
  return {
    ...(typeof earlier === 'object' ? earlier : {}),
    [model]: { input, output, cacheWrite, cacheRead },
  };
}

/** The value that removes a limit. */
export const NONE = 'none';

type LimitFlag = [flag: string, description: string, parse: (text: string, earlier: unknown) => unknown];

const LIMIT_FLAGS: LimitFlag[] = [
  ['--budget <usd>', 'where the job pauses, or none (default: twice the estimate, at least 5)', dollars],
  ['--concurrency <n>', 'the most calls in flight (default: 16, growing with the rate limits)', wholeNumber],
  ['--max-tokens <n>', 'the longest answer (default: 2048, or 16000 with --effort)', wholeNumber],
  ['--timeout <seconds>', "the deadline of a call's first try (default: 60)", positiveNumber],
  ['--window-tokens <n>', 'split a record whose window would be larger (default: 32000)', wholeNumber],
  ['--mode <mode>', 'realtime, or batch: half the price, up to 24 hours (default: realtime)', (text) => text],
  ['--pack <n>', 'put up to n short records in a call', wholeNumber],
  ['--attempts <n>', 'answers that a record may get before it fails its checks (default: 2)', wholeNumber],
  ['--fallback-model <id>', 'a stronger model, tried once after that', (text) => text],
  ['--requests-per-minute <n>', "a ceiling on the job's calls (default: the account's limit)", wholeNumber],
  ['--input-tokens-per-minute <n>', "a ceiling on the job's input tokens", wholeNumber],
  ['--output-tokens-per-minute <n>', "a ceiling on the job's output tokens", wholeNumber],
  ['--prices <model=in,out>', "a model's dollars per million tokens; may be repeated", prices],
];

const BATCH_ONLY = /^--(concurrency|mode|pack|attempts|fallback-model) /;

/** Those that only an agent has, and those that mean something else to it. */
const AGENT_FLAGS: LimitFlag[] = [
  ['--budget <usd>', 'the most that the job may spend; it ends there (default: 10)', dollars],
  ['--max-tokens <n>', 'the longest reply, thinking included (default: 8192)', wholeNumber],
  ['--timeout <seconds>', "the deadline of a call's first try (default: 205)", positiveNumber],
  [
    '--window-tokens <n>',
    'the largest window, at which a stint ends (default: by the model, up to 100000)',
    wholeNumber,
  ],
  ['--turns <n>', "an agent's model calls (default: 2000)", wholeNumber],
  ['--minutes <n>', "an agent's time in calls, tools and waits (default: 1440)", positiveNumber],
  ['--stint-turns <n>', "the most turns in an agent's stint (default: 40)", wholeNumber],
  ['--note-tokens <n>', "the size of an agent's note (default: an eighth of the window)", wholeNumber],
  ['--idle-stints <n>', 'stints without progress, after which an agent pauses (default: 4)', wholeNumber],
];

const NOT_FOR_PROBES = /^--(window-tokens|mode|pack|attempts|fallback-model) /;

/** Those whose defaults are a probe's own. */
const PROBE_FLAGS: LimitFlag[] = [
  ['--max-tokens <n>', 'the longest answer (default: 128, or more for a model that thinks)', wholeNumber],
  ['--timeout <seconds>', "the deadline of a call's first try (default: 300)", positiveNumber],
];

const FLAGS_OF = {
  batch: LIMIT_FLAGS,
  agent: [...AGENT_FLAGS, ...LIMIT_FLAGS.filter(([flag]) => !BATCH_ONLY.test(flag))],
  probe: [...PROBE_FLAGS, ...LIMIT_FLAGS.filter(([flag]) => !NOT_FOR_PROBES.test(flag))],
};

/** `removable`: each flag also takes `none`. */
export function addLimitFlags(
  command: Command,
  { kinds = ['batch'], removable = false }: { kinds?: (keyof typeof FLAGS_OF)[]; removable?: boolean } = {},
): Command {
  const all = kinds.flatMap((kind) => FLAGS_OF[kind]);
  const flags = all.filter(([flag], at) => all.findIndex(([first]) => first === flag) === at);
  command.optionsGroup(removable ? `Limits ("${NONE}" removes one, or restores its default):` : 'Limits:');
  for (const [flag, description, parse] of flags) {
    command.option(flag, description, (text: string, earlier: unknown) => {
      if (text !== NONE) return parse(text, earlier);
      if (removable || flag.startsWith('--budget ')) return NONE;
      throw new InvalidArgumentError(`To remove a limit: stint set <job> ${flag.split(' ')[0]} ${NONE}`);
    });
  }
  return command;
}
