import type { Command } from 'commander';
import { PROVIDER, repeated, STEP, wholeNumber, wholeNumberOrZero } from './flags.js';
import { action, DETACH, type Declare, JOB } from './parts.js';

const REVISION = ['--revision <n>', 'an earlier revision (default: the latest)', wholeNumber] as const;

export function addFinding(program: Command, command: Declare): void {
  program.commandsGroup('Use the results:');

  command(
    'search',
    'Find records by the words or the meaning of their text and summary, best first',
    'search what was that pasta recipe with anchovies --job index',
    'search the trip that we called off --similar',
    'search rotate key --all',
    `search '"connection refused"' postgres OR mysql -docker`,
    'search 数据库 --role user --since 2025-03 --json',
  )
    .argument('<query...>', 'words, \'"exact phrases"\', OR, and -words to exclude')
    .allowUnknownOption()
    .option('--all', 'only records that have every word')
    .option('--similar', 'also match by meaning, with a local model (a 58 MB download on first use)')
    .option('--job <job>', `${JOB[1]} (default: every job)`)
    .option('--step <name>', 'with --job, only this step (default: every step)')
    .option('--source <name>', 'only sources whose name contains this')
    .option('--conversation <id>', 'only this conversation')
    .option('--role <role>', 'only this role, such as user or assistant')
    .option('--since <date>', 'from this year, month, day or time, such as 2025-03-14 (UTC)')
    .option('--until <date>', 'up to and including this one')
    .option('--limit <n>', 'the most hits to show (default: 20)', wholeNumber)
    .action(action(async () => (await import('../commands/search.js')).search));

  command('show', 'Open a hit among the messages around it', 'show index 412', 'show index 412 --around 10')
    .argument(...JOB)
    .argument('<index>', "the number in the hit's brackets", wholeNumberOrZero)
    .option('--around <n>', 'how many records to show on each side (default: 2)', wholeNumberOrZero)
    .option('--step <name>', "the hit's step (default: the input's records)")
    .option('--group', 'the index is that of a conversation or group in index.md')
    .action(action(async () => (await import('../commands/show.js')).show));

  command(
    'mcp',
    'Let an agent search and read your jobs, as an MCP server on stdio',
    'mcp',
    'mcp --job index',
  )
    .option('--job <job>', 'a job that it may see; may be repeated (default: every job)', repeated)
    .action(action(async () => (await import('../commands/mcp.js')).mcp));

  command(
    'ask',
    'Answer a question from the records that bear on it, with citations',
    'ask "Which pasta recipe had anchovies?"',
    'ask "Why did we drop Redis?" --job index --similar --json',
  )
    .argument('<question...>', 'the question')
    .option('--job <job>', `${JOB[1]} (default: every job)`)
    .option('--similar', 'also find passages by meaning')
    .option('--since <date>', 'only records from this year, month or day')
    .option('--until <date>', 'up to and including this one')
    .option('--limit <n>', 'the most passages to send (default: 8)', wholeNumber)
    .option(...PROVIDER)
    .option('--model <id>', "the model (default: that of the best passage's job)")
    .action(action(async () => (await import('../commands/ask.js')).ask));

  command(
    'export',
    "Write a job's original columns with each record's status and output",
    'export summaries --out summaries.xlsx',
    'export triage --label billing --format csv',
    'export french --format files --out docs-fr',
    'export triage --to postgres://ann@db/shop --table triage',
  )
    .argument(...JOB)
    .option(
      '--format <format>',
      'jsonl, csv, xlsx, md, or files: one for each answer (default: by --out, or jsonl)',
    )
    .option('--out <file>', 'the file, or folder of files, to write (default: stdout)')
    .option('--to <url>', 'a postgres:// database to write the answers to')
    .option('--table <name>', 'the table to make or replace there')
    .option(
      '--status <status>',
      'only rows that are ok, duplicate, empty, skipped, failed or pending; may be repeated',
      repeated,
    )
    .option('--label <label>', 'only rows with this label; may be repeated', repeated)
    .option(...STEP)
    .option(...REVISION)
    .action(action(async () => (await import('../commands/export.js')).exportJob));

  command(
    'why',
    'Show the records that a line of the results came from',
    'why themes 3',
    'why themes 120 --step theme',
  )
    .argument(...JOB)
    .argument('<index>', "the line's index, from 0", wholeNumberOrZero)
    .option(...STEP)
    .option(...REVISION)
    .action(action(async () => (await import('../commands/steps.js')).why));

  command(
    'labels',
    "Show a step's labels, or replace those that were discovered",
    'labels themes > labels.txt',
    'labels themes --set labels.txt',
  )
    .argument(...JOB)
    .option('--step <name>', 'one of the steps (default: the last that discovers labels)')
    .option('--set <file>', 'a label on each line, as "name" or "name: description"')
    .action(action(async () => (await import('../commands/steps.js')).labels));

  command(
    'eval',
    "Score a job's answers against a column or a review sheet, or compare them with another job's",
    'eval triage --truth category',
    'eval triage-cheap --truth category --against triage',
    'eval triage --sample 100 --out review.xlsx',
    'eval triage --from review.xlsx',
  )
    .argument(...JOB)
    .option(
      '--truth <column>',
      'the column with the right answers, or field=column; may be repeated',
      repeated,
    )
    .option('--against <job>', 'another job, a revision number, or job@revision')
    .option('--sample <n>', 'write a review sheet of n rows to --out', wholeNumber)
    .option('--seed <n>', 'picks another sample (default: 0)', wholeNumberOrZero)
    .option('--out <file>', 'the review sheet to write: .xlsx or .csv (default: review.xlsx)')
    .option('--from <file>', 'take the right answers from a review sheet')
    .option(...STEP)
    .option(...REVISION)
    .action(action(async () => (await import('../commands/eval.js')).evaluate));

  command('correct', "Make the truths in a review sheet the job's answers", 'correct triage review.xlsx')
    .argument(...JOB)
    .argument('<file>', 'a sheet from `stint eval --sample`, filled in')
    .option(...STEP)
    .option(...DETACH)
    .action(action(async () => (await import('../commands/eval.js')).correct));

  command(
    'revisions',
    "List a job's revisions, and what each added, changed and removed",
    'revisions summaries',
  )
    .argument(...JOB)
    .action(action(async () => (await import('../commands/revisions.js')).revisions));
}
