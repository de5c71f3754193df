/** The groups of a `by` step, such as themes: a chart of their sizes, and each one's answer with the quotes that it cites. */

import { textsIn } from '../../core/answers/checker.js';
import { isObject } from '../../core/json.js';
import { citationId, citedIn, idsIn, memberIds, splitAtCitations } from '../../core/steps/citations.js';
import { asText } from '../../core/templates/template.js';
import { clip } from '../../core/text/clip.js';
import { count, counted, percent, sum } from '../../core/text/counts.js';
import { oneLine } from '../../core/text/markdown.js';
import type { ExportedRecord } from '../../db/batch/export.js';
import { exportedRecords } from '../../db/batch/export.js';
import type { Pass, Revision } from '../../db/batch/passes.js';
import { sourcePass } from '../../db/batch/passes.js';
import { streamRecords } from '../../db/batch/records.js';
import type { Db } from '../../db/postgres/query.js';
import type { GroupFields } from '../../schema/batch/steps.js';
import type { Json } from '../../schema/json.js';
import type { Content, Html } from './html.js';
import { html } from './html.js';
import { section } from './parts.js';

const MOST = { groups: 100, examples: 3, characters: 600 };

type Group = ExportedRecord & { fields: GroupFields };

interface Quote {
  id: string;
  lines: string[];
  /** The record that the lines came from. */
  record?: { source: string; text: string };
}

export async function groupSections(db: Db, revision: Revision, pass: Pass): Promise<Content> {
  let largest: Group[] = [];
  let members = 0;
  for await (const page of exportedRecords(db, revision.jobId, pass)) {
    members += sum(page as Group[], ({ fields }) => fields.count);
    largest = [...largest, ...(page as Group[])]
      .sort((a, b) => b.fields.count - a.fields.count)
      .slice(0, MOST.groups);
  }
  const { by } = revision.steps[pass.step] ?? {};
  const descriptions = revision.passes.find(({ name }) => name === by)?.brief.descriptions;
  const anchor = ({ index }: Group): string => `group-${pass.step}-${index}`;
  const title = ({ fields }: Group): string =>
    by === 'all' ? String(pass.name) : asText(fields.key) || '(blank)';
  const bars = largest.map(
    (group) =>
      html`<a href="#${anchor(group)}">${title(group)}</a><span><i class="blue" style="width:${(100 * group.fields.count) / (largest[0]?.fields.count ?? 1)}%"></i></span><b>${count(group.fields.count)}</b><small>${percent(group.fields.count, members)}</small>`,
  );
  const extent = pass.total > largest.length && ` The largest ${largest.length} are shown.`;
  const sections: Content[] = [
    by !== 'all' &&
      section(
        `By ${by}`,
        [`${counted(members, 'row')} in ${counted(pass.total, 'group')}.`, extent],
        html`<div class="bars">${bars}</div>`,
      ),
  ];
  for (const group of largest) {
    const quotes = await quotesOf(db, revision, pass, group);
    const { count: size, failed } = group.fields;
    const lead = [
      counted(size, 'row'),
      failed > 0 && `${counted(failed, 'row')} that failed earlier may be missing`,
      descriptions && Object.hasOwn(descriptions, title(group)) && descriptions[title(group)],
    ];
    sections.push(
      html`<div id="${anchor(group)}">${section(title(group), lead.filter(Boolean).join(' · '), groupBody(group, quotes, anchor(group)))}</div>`,
    );
  }
  return sections;
}

/** The members that the answer cites, in that order. Without citations, the first few. */
async function quotesOf(db: Db, revision: Revision, pass: Pass, group: Group): Promise<Quote[]> {
  const lines = group.text.split('\n').filter(Boolean);
  if (pass.brief.members !== 'cited')
    return lines.slice(0, MOST.examples).map((line) => ({ id: '', lines: [line] }));
  const quotes = new Map(
    textsIn(group.output)
      .flatMap(citedIn)
      .map((id): [string, Quote] => [id, { id, lines: [] }]),
  );
  for (const line of lines) {
    const [id = ''] = memberIds(line);
    quotes.get(id)?.lines.push(line.slice(id.length + 3));
  }
  const source = sourcePass(revision, pass);
  if (source.kind !== 'groups' && quotes.size > 0)
    for await (const row of streamRecords(db, revision.jobId, source, group.derived?.from ?? [])) {
      const quote = quotes.get(citationId(row, group.derived?.firstSource));
      if (quote !== undefined) quote.record ??= { source: row.source, text: row.text };
    }
  return [...quotes.values()];
}

function groupBody({ output, status, error }: Group, quotes: Quote[], anchor: string): Html {
  function linked(text: string): Content {
    return splitAtCitations(text).map((part, at) => {
      const numbers =
        at % 2 === 0 ? [] : idsIn(part).map((id) => quotes.findIndex((quote) => quote.id === id) + 1);
      if (at % 2 === 0 || numbers.includes(0)) return at % 2 === 0 ? part : `[${part}]`;
      return numbers.map((number) => html`<a class="citation" href="#${anchor}-${number}">${number}</a>`);
    });
  }
  function shown(value: Json): Html {
    if (Array.isArray(value)) return html`<ul>${value.map((each) => html`<li>${shown(each)}</li>`)}</ul>`;
    if (isObject(value))
      return html`${Object.entries(value).map(([name, each]) => html`<h3>${name}</h3>${shown(each)}`)}`;
    return html`<p class="answer">${linked(asText(value))}</p>`;
  }
  const items = quotes.map(({ id, lines, record }, at) => {
    const text = record && oneLine(record.text);
    return html`<li id="${anchor}-${at + 1}">${lines.map((line) => html`<q>${clip(line, MOST.characters)}</q> `)}<small>${[id, record?.source].filter(Boolean).join(' · ')}</small>${text && !lines.includes(text) && html`<blockquote>${clip(text, MOST.characters)}</blockquote>`}</li>`;
  });
  const answer =
    output === null
      ? html`<p class="${status === 'failed' ? 'bad' : 'faint'}">No answer: ${error ?? status}.</p>`
      : shown(output);
  return html`${answer}${items.length > 0 && html`<ol class="quotes">${items}</ol>`}`;
}
