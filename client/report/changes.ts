import { counted } from '../../core/text/counts.js';
import type { Origin } from '../../schema/calls/window.js';
import type { Line, SectionChange } from '../windows/compare.js';
import { condense, excerpt, sizeText } from '../windows/condense.js';
import type { Colour } from './chart.js';
import { type Html, html } from './html.js';

/** The layers of a window's chart, from the bottom up. */
export const LAYERS: { name: string; colour: Colour; origins: Origin[] }[] = [
  { name: 'System and tools', colour: 'grey', origins: ['system', 'tools'] },
  { name: 'Brief', colour: 'blue', origins: ['brief'] },
  { name: 'Note', colour: 'violet', origins: ['note', 'next'] },
  {
    name: 'Source material',
    colour: 'teal',
    origins: ['context', 'item', 'record', 'attachment', 'changes', 'checks'],
  },
  { name: 'Transcript', colour: 'amber', origins: ['reply', 'result', 'markup'] },
  { name: 'Rules', colour: 'red', origins: ['rules', 'instruction'] },
];

/** How much of each section is shown, so that a page with thousands of turns stays small. */
const EXCERPT_CHARACTERS = 2500;

export function changeList(changes: SectionChange[]): Html {
  return html`<div class="changes">${condense(changes).map((change) => {
    if ('summary' in change)
      return html`<p class="${change.kind}"><b>${change.kind}</b><span>${change.summary}</span><small>${counted(change.tokens, 'token')}</small></p>`;
    const { kind, origin, lines } = change;
    if (origin === 'markup') return null;
    const colour = LAYERS.find(({ origins }) => origins.includes(origin))?.colour;
    return html`<p class="${kind}"><b>${kind}</b><span><i class="${colour}"></i>${origin}</span><small>${sizeText(change)}</small></p><pre class="${kind}">${excerpt(lines, EXCERPT_CHARACTERS).map(lineOf)}</pre>`;
  })}</div>`;
}

function lineOf(line: Line | string): Html {
  if (typeof line === 'string') return html`<span class="faint">${line}</span>`;
  const { kind, text, differs } = line;
  const content = differs
    ? html`${text.slice(0, differs[0])}<mark>${text.slice(...differs)}</mark>${text.slice(differs[1])}`
    : text;
  if (kind === 'kept') return html`<span>${content}</span>`;
  return kind === 'added' ? html`<ins>${content}</ins>` : html`<del>${content}</del>`;
}
