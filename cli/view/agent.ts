import type { Note } from '../../client/agent/guide.js';
import type { ShownCall } from '../../client/agent/turns.js';
import { agentLimitsOf } from '../../core/agent/limits.js';
import { entryLine, noteText } from '../../core/agent/note.js';
import { budgetOf } from '../../core/jobs/limits.js';
import { costOf } from '../../core/prices.js';
import { clip } from '../../core/text/clip.js';
import { count } from '../../core/text/counts.js';
import { oneLine } from '../../core/text/markdown.js';
import { dollarText } from '../../core/text/money.js';
import { priceOf } from '../../providers/index.js';
import type { AgentStatus, HeldCall } from '../../schema/agent/status.js';
import type { ToolSpec } from '../../schema/calls/prompt.js';
import { NO_USAGE } from '../../schema/calls/reply.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Preview } from '../../workers/preview-agent.js';
import { colors, plain } from '../output.js';
import { columns } from './text.js';

/** Never shortened, since a person approves exactly these arguments. */
export function callText({ id, tool, input }: HeldCall): string {
  return `${id} ${tool} ${JSON.stringify(input)}`;
}

export function agentRows({
  listing = [],
  next,
  summary,
  checks,
  questions,
  held,
  branch,
}: AgentStatus): string[][] {
  const line = (text: string): string => clip(oneLine(text), 200);

  // The first line of a failure is advice for the model, and line numbers and banners would crowd out the rest.
  const found = (text: string): string => text.replace(/^Failed: .*\n|^\d+\t|[=_]{4,}/gm, '');
  const results = checks.map(({ name, passed, text }) =>
    passed
      ? `${colors.green('pass')} ${line(name)}`
      : `${colors.red('fail')} ${line(`${name}: ${found(text)}`)}`,
  );
  const asked = questions.map(({ id, text, assumption }) =>
    oneLine(`${id} ${text}${assumption === null ? '' : ` (assuming: ${assumption})`}`),
  );
  return [
    ...labelled(
      'Branch',
      branch === null
        ? []
        : [
            `${branch.name}${branch.commit === null ? ', with no commit yet' : ` at ${branch.commit.slice(0, 9)}`}`,
          ],
    ),
    ...labelled('Items', listing.map(plain)),
    ...labelled('Next', next === null ? [] : [line(next)]),
    ...labelled('Agent says', summary ? [line(summary)] : []),
    ...labelled('Checks', results),
    ...labelled('Questions', asked),
    ...labelled('Waiting call', held === null ? [] : [plain(callText(held)), oneLine(held.why)]),
  ];
}

export function noteView({ entries, next, rules }: Note, history: boolean): string {
  const rows = entries.map((entry) => {
    const ended = entry.ended === 'replaced' ? `replaced by n${entry.replacedBy}` : (entry.ended ?? '');
    return [`turn ${entry.turn}`, entry.kind, ended, entryLine(entry)];
  });
  const told = rules.map(({ number, text }) => `${number}. ${text}`);
  return plain(
    [
      history && entries.length > 0 ? columns(rows) : noteText(entries),
      ...(next === null ? [] : [`Next: ${next}`]),
      ...(told.length === 0 ? [] : ['Rules that you have told it:', ...told]),
    ].join('\n'),
  );
}

export function agentLimitRows(options: Options): string[][] {
  const { turns, minutes, stintTurns, noteTokens, idleStints } = agentLimitsOf(options);
  const flags = {
    turns,
    minutes,
    'stint-turns': stintTurns,
    'note-tokens': noteTokens,
    'idle-stints': idleStints,
  };
  return Object.entries(flags).map(([flag, value]) => [`--${flag}`, value.toLocaleString('en-US')]);
}

export function previewText(
  preview: Preview & { items: string[]; branch: string | null },
  options: Options,
): string {
  const { checks, items, branch, window, tokens, missing } = preview;
  const price = priceOf(options, options.model ?? '');
  const budget = budgetOf(options);
  const cost =
    price === null ? '' : `, ${dollarText(costOf(price, { ...NO_USAGE, cacheWrite: tokens }))} to send`;
  const shown = window.map(({ origin, text }) =>
    origin === 'tools'
      ? `Tools: ${(JSON.parse(text) as ToolSpec[]).map(({ name }) => name).join(', ')}\n`
      : `${text.trimEnd()}\n`,
  );
  const rows = [
    ...labelled('Checks', checks.length === 0 ? ["none: the agent's word decides"] : checks),
    ...labelled('Items', items),
    ...labelled('Branch', branch === null ? [] : [branch]),
    ['Model', options.model ?? ''],
    [
      'First window',
      `about ${count(tokens)} of ${count(agentLimitsOf(options).windowTokens)} tokens${cost}, without ${missing.join(' or ')}`,
    ],
    ['Budget', budget === undefined ? 'none' : dollarText(budget)],
  ];
  return plain(`${shown.join('')}\n${columns(rows)}\nNothing was run or spent.`.replaceAll('\t', '  '));
}

function labelled(label: string, lines: string[]): string[][] {
  return lines.map((text, at) => [at === 0 ? label : '', text]);
}

/** A tool call as it is shown while the job is followed. */
export function turnLine({ turn, name, subject, result, failed }: ShownCall): string {
  const lines = result.split('\n').filter((line) => line.trim() !== '');
  const outcome = failed ? colors.red(plain(clip(oneLine(lines.at(-1) ?? 'failed'), 80))) : '';
  return [colors.dim(`turn ${turn}`.padEnd(9)), plain(name), plain(clip(oneLine(subject), 100)), outcome]
    .filter(Boolean)
    .join(' ');
}
