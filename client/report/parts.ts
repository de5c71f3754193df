/** What the sections of a report are made of. */
import prettyMs from 'pretty-ms';
import { count } from '../../core/text/counts.js';
import { type Content, type Html, html } from './html.js';

export function whole(value: number): string {
  return count(Math.round(value));
}

export function duration(seconds: number): string {
  return prettyMs(Math.round(seconds * 1000), { unitCount: 2 });
}

export function section(title: string, lead: Content, ...body: Content[]): Html {
  return html`<section><h2>${title}</h2>${lead && html`<p class="lead">${lead}</p>`}${body}</section>`;
}

export interface Figure {
  label: string;
  value: string;
  note?: string;
  tone?: 'good' | 'bad';
}

/** A row of headline numbers. */
export function figures(all: Figure[]): Html {
  return html`<dl class="figures">${all.map(
    ({ label, value, note, tone }) =>
      html`<div><dt>${label}</dt><dd class="${tone}">${value}</dd>${note && html`<dd class="note">${note}</dd>`}</div>`,
  )}</dl>`;
}

/** The columns in `right` hold numbers. */
export function table(headings: string[], rows: Content[][], right: number[] = []): Html {
  const align = (at: number): Content => right.includes(at) && html` class="number"`;
  return html`<div class="table"><table><thead><tr>${headings.map((heading, at) => html`<th${align(at)}>${heading}</th>`)}</tr></thead><tbody>${rows.map(
    (row) => html`<tr>${row.map((cell, at) => html`<td${align(at)}>${cell}</td>`)}</tr>`,
  )}</tbody></table></div>`;
}

export interface ReportExtras {
  step: string | undefined;
  /** An agent's changes. */
  diff: Content;
}
