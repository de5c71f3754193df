import type { Command } from 'commander';
import { wholeNumber } from './flags.js';
import { action, type Declare, JOB } from './parts.js';

export function addFinding(program: Command, command: Declare): void {
  program.commandsGroup('Use the results:');

  command(
    'search',
    'Find records by the words of their summary or text, best first',
    'search rotate key --job summaries',
    `search '"connection refused"' postgres OR mysql -docker`,
    'search 数据库 --role user --since 2025-03 --json',
  )
    .argument('<query...>', 'words, \'"exact phrases"\', OR, and -words to exclude')
    .allowUnknownOption()
    .option('--job <job>', `${JOB[1]} (default: every job)`)
    .option('--source <name>', 'only sources whose name contains this')
    .option('--role <role>', 'only this role, such as user or assistant')
    .option('--since <date>', 'from this year, month, day or time, such as 2025-03-14 (UTC)')
    .option('--until <date>', 'up to and including this one')
    .option('--limit <n>', 'the most hits to show (default: 20)', wholeNumber)
    .action(action(async () => (await import('../commands/search.js')).search));

  command(
    'export',
    "Write a job's original columns with each record's status and output",
    'export summaries --out summaries.xlsx',
    'export summaries --format csv --revision 1',
  )
    .argument(...JOB)
    .option('--format <format>', "jsonl, csv, xlsx or md (default: the file's extension, or jsonl)")
    .option('--out <file>', 'the file to write (default: stdout)')
    .option('--revision <n>', 'an earlier revision (default: the latest)', wholeNumber)
    .action(action(async () => (await import('../commands/export.js')).exportJob));

  command(
    'revisions',
    "List a job's revisions, and what each added, changed and removed",
    'revisions summaries',
  )
    .argument(...JOB)
    .action(action(async () => (await import('../commands/revisions.js')).revisions));
}
