import type { Note } from '../../client/agent/guide.js';
import { entryLine, noteText } from '../../core/agent/note.js';
import { agentLimitsOf } from '../../core/jobs/limits.js';
import { clip } from '../../core/text/clip.js';
import { oneLine } from '../../core/text/markdown.js';
import type { AgentStatus, HeldCall } from '../../schema/agent/status.js';
import type { Options } from '../../schema/jobs/options.js';
import { colors, plain } from '../output.js';
import { columns } from './text.js';

/** Never shortened, since a person approves exactly these arguments. */
export function callText({ id, tool, input }: HeldCall): string {
  return `${id} ${tool} ${JSON.stringify(input)}`;
}

export function agentRows({ listing = [], next, summary, checks, questions, held }: AgentStatus): string[][] {
  const line = (text: string): string => clip(oneLine(text), 200);
  const labelled = (label: string, lines: string[]): string[][] =>
    lines.map((text, at) => [at === 0 ? label : '', text]);
  // The first line of a failure is advice for the model.
  const found = (text: string): string => text.replace(/^Failed: .*\n/, '');
  const results = checks.map(({ name, passed, text }) =>
    passed
      ? `${colors.green('pass')} ${line(name)}`
      : `${colors.red('fail')} ${line(`${name}: ${found(text)}`)}`,
  );
  const asked = questions.map(({ id, text, assumption }) =>
    oneLine(`${id} ${text}${assumption === null ? '' : ` (assuming: ${assumption})`}`),
  );
  return [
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
