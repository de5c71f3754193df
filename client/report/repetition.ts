import { count } from '../../core/text/counts.js';
import type { PastToolCall } from '../../db/agent/history.js';
import type { Lane } from './chart.js';
import { type Html, html } from './html.js';
import { section, table } from './parts.js';
import { turnLink } from './turns.js';

const MOST_CALLS = 20;
const MOST_TURNS = 12;

/** Tool calls that were the same, had the same outcome, and left the same workspace. Most repeated first. */
export function repeatsOf(toolCalls: PastToolCall[]): PastToolCall[][] {
  const groups = new Map<string, PastToolCall[]>();
  for (const toolCall of toolCalls) {
    if (toolCall.fingerprint === null) continue;
    const name = toolCall.digest.toString('hex') + toolCall.fingerprint.toString('hex');
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)?.push(toolCall);
  }
  return [...groups.values()].filter(({ length }) => length > 1).sort((a, b) => b.length - a.length);
}

export function repetitionLane(repeats: PastToolCall[][]): Lane {
  const marks = repeats.flatMap((same) =>
    same.slice(1).map(({ turn, tried }, at): Lane['marks'][number] => ({
      column: turn - 1,
      colour: at === 0 ? 'amber' : 'red',
      text: `${at + 2} times: ${tried.slice(0, 80)}`,
    })),
  );
  return { title: 'Repetition', marks };
}

export function repetitionSection(repeats: PastToolCall[][]): Html {
  if (repeats.length === 0) return section('Repetition', 'No tool call was repeated with the same result.');
  const rows = repeats
    .slice(0, MOST_CALLS)
    .map((same) => [
      count(same.length),
      html`<code>${same[0]?.tried}</code>`,
      [
        same.slice(0, MOST_TURNS).map(({ turn }) => html`${turnLink(turn)} `),
        same.length > MOST_TURNS && '…',
      ],
    ]);
  const lead = [
    'Tool calls that were made again with the same result and the same workspace. A new stint is expected to read again what it needs.',
    repeats.length > MOST_CALLS && ` These are the commonest ${MOST_CALLS} of ${count(repeats.length)}.`,
  ];
  return section('Repetition', lead, table(['Times', 'Call', 'Turns'], rows, [0]));
}
