/** The part of an agent's report that shows one turn at a time. script.ts switches between them. */

import { count, counted, moment, sum } from '../../core/text/counts.js';
import { dollarText } from '../../core/text/money.js';
import type { PastToolCall } from '../../db/agent/history.js';
import { type Comparison, compare } from '../windows/compare.js';
import { cacheText } from '../windows/condense.js';
import { tokensIn } from '../windows/sections.js';
import type { TurnWindow } from '../windows/walk.js';
import { changeList } from './changes.js';
import { type Content, type Html, html } from './html.js';
import { section } from './parts.js';
import { inputOf } from './spend.js';

export function turnLink(turn: number): Html {
  return html`<a href="#turn-${turn}">${count(turn)}</a>`;
}

/** A template, so that the browser lays out only the turn that is chosen. */
export function turnTemplate(
  window: TurnWindow,
  before: TurnWindow | undefined,
  toolCalls: PastToolCall[],
): Html {
  const { turn, stint, calls, sections } = window;
  const comparison = compare(before ?? { settings: window.settings, sections: [] }, window);
  const dollars = sum(calls, (call) => call.dollars ?? 0);
  const usage = calls.at(-1)?.usage;
  const facts = [
    stint === before?.stint ? `Stint ${stint}` : `Stint ${stint} begins`,
    `about ${counted(tokensIn(sections), 'token')} by its bytes`,
    usage !== undefined &&
      inputOf(usage) > 0 &&
      `${count(inputOf(usage))} counted, ${count(usage.cacheRead)} from cache`,
    dollars > 0 && dollarText(dollars),
    calls.map(({ outcome }) => outcome).join(', then '),
    `${moment(calls.at(-1)?.time ?? 0)} UTC`,
  ];
  return html`<template data-turn="${turn}"><p class="faint">${facts.filter(Boolean).join(' · ')}</p>
${before && effects(comparison)}${changeList(comparison.sections)}
${toolCalls.length > 0 && html`<h3>The model then called</h3><ul class="calls">${toolCalls.map(({ tried, failed }) => html`<li><code>${tried}</code>${failed && html` <span class="bad">failed</span>`}</li>`)}</ul>`}</template>`;
}

function effects({ cache, settings }: Comparison): Content {
  return [
    html`<p><i class="${cache.broke ? 'amber' : 'green'}"></i>${cacheText(cache)}</p>`,
    settings.map(
      ({ name, before, after }) =>
        html`<p><code>${name}: ${JSON.stringify(before)} → ${JSON.stringify(after)}</code></p>`,
    ),
  ];
}

export function turnSection(jobId: string, templates: Html[]): Html {
  const lead = html`What each turn's window gained and lost against the one before. Click a chart, or use the arrow keys. Long text is cut here; <code>stint window ${jobId} <span class="chosen">1</span> --text</code> shows it whole.`;
  return section(
    'Turn by turn',
    lead,
    html`<div class="chooser"><button type="button" data-step="-1" aria-label="Previous turn">←</button>
<label>Turn <input type="number" min="1" max="${templates.length}"> of ${count(templates.length)}</label>
<button type="button" data-step="1" aria-label="Next turn">→</button>
<input type="range" min="1" max="${templates.length}" aria-label="Turn"></div>
<div class="turn"><noscript>This part needs JavaScript. <code>stint diff</code> shows the same.</noscript></div>${templates}`,
  );
}
