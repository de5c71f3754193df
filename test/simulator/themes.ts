/** A model for examples/themes.yaml. Each answer depends only on the text that it is shown. */
import { seedOf } from './digest.js';
import type { Call } from './log.js';
import { type Reply, reply } from './replies.js';

export const THEMES = ['Late', 'Torn', 'Lost', 'Billing'];

const STEPS = {
  discover: 'Propose 12 labels',
  triage: 'Is this message a complaint?',
  found: 'List each problem',
  theme: 'Which theme',
  report: 'Summarise these problems',
};

export function stepOf({ text }: Pick<Call, 'text'>): string | undefined {
  return Object.entries(STEPS).find(([, words]) => text.includes(words))?.[0];
}

/** Two of three messages are complaints. Those have a problem each, and the even ones a second. */
export function themesReply(call: Call): Reply | undefined {
  const shown = /<(text|item)>\n?(.*?)\n?<\/\1>/s.exec(call.text)?.[2] ?? '';
  const n = Number(/#(\d+)#/.exec(shown)?.[1] ?? seedOf(shown));
  const problem = (at: number): string => `${THEMES[at % THEMES.length]}: parcel #${n}#`;
  // DocETL asks for its answers as the arguments of a tool.
  const tool = call.request.tools?.[0]?.name;
  const json = (value: object): Reply => (tool ? reply.toolUse(tool, value) : reply.json(value));
  switch (stepOf(call)) {
    case 'triage':
      return json({ label: n % 3 === 0 ? 'other' : 'complaint' });
    case 'found':
      return json({ problems: n % 2 === 0 ? [problem(n), problem(n + 1)] : [problem(n)] });
    case 'discover':
      return json({ labels: THEMES.map((name) => ({ name, description: `${name} parcels.` })) });
    case 'theme':
      // DocETL turns an enum's values to lower case.
      return json({ label: (tool ? shown.toLowerCase() : shown).split(':')[0] });
    case 'report': {
      const ids = shown.match(/\[[^\]\n]+\]/g) ?? [];
      const report = `It keeps happening ${ids[0]}, in case ${seedOf(shown)} too ${ids.at(-1)}.`;
      return tool ? json({ report }) : reply.text(report);
    }
    default:
      return undefined;
  }
}
