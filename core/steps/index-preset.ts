/** The index: a second step, which summarises each conversation or `--group-by` value from its records' answers. */

import type { Brief } from '../../schema/batch/brief.js';
import type { IndexFields, Step } from '../../schema/batch/steps.js';
import { SUMMARY_BRIEF } from '../templates/brief.js';
import { asText, variablesOf } from '../templates/template.js';
import { count } from '../text/counts.js';
import { oneLine } from '../text/markdown.js';
import type { Grouping, GroupRow } from './grouping.js';
import { NO_RECORD } from './grouping.js';

/** Whether each answer is one of a few values. A group of those is counted in code, since there is nothing to summarise. */
export function isCategorical({ labels, schema }: Brief): boolean {
  return labels !== null || schema?.enum !== undefined || schema?.type === 'boolean';
}

/** The brief for the groups of a job, whose records' own brief is given. */
export function groupBrief(brief: Brief): Brief {
  return {
    ...brief,
    effort: 'none',
    text: [
      'You write entries for an index that people will skim and search.',
      'The record lists, in order, one line for each message of a conversation or each item of a group.',
      'A good entry says what it was about and how it came out, with the names and terms that someone would look for.',
    ].join(' '),
    prompt: 'Summarise the whole from its lines: {{ text }}',
    rules: [
      'Write at most two sentences and 50 words, in the language of the record.',
      'Say only what the lines say.',
      'Reply with the summary alone: no label, preamble or quotation marks.',
      ...brief.rules.filter((rule) => !SUMMARY_BRIEF.rules.includes(rule)),
    ],
    combine: 'merge',
    members: 'plain',
    descriptions: undefined,
    schema: null,
    labels: null,
    checks: [],
  };
}

/** Commonest first, as in "3 late, 1 lost". */
function countsText(values: string[]): string {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts]
    .sort(([, a], [, b]) => b - a)
    .map(([value, times]) => `${count(times)} ${value}`)
    .join(', ');
}

/** Stands in for the title of a conversation that has none. */
function opening(text: string): string {
  const line = oneLine(text.slice(0, 400));
  return line.length <= 60 ? line : `${line.slice(0, 60).replace(/\s\S{0,20}$|[\ud800-\udbff]$/, '')}…`;
}

/** The steps of a job whose job file lists none. */
export function plainSteps(brief: Brief, groupBy: string | null): Step[] {
  const records: Step = { name: null, kind: 'records', source: 0, brief };
  return groupBy === null
    ? [records]
    : [records, { name: null, kind: 'groups', source: 0, by: groupBy, brief: groupBrief(brief) }];
}

/** A group's text holds no indexes, so one that is unchanged in a later revision is answered from the ledger. */
export function indexGrouping({ by = '' }: Step, records: Step): Grouping {
  const isCounted = isCategorical(records.brief);
  const groups = new Map<
    string,
    Omit<GroupRow, 'text'> & { fields: Pick<IndexFields, 'title' | 'line' | 'failed'> }
  >();
  const linesBySource = new Map<string, number>();
  return {
    membersOf(record) {
      const { source, conversation, time, role, output, groupIndex } = record;
      const line = (linesBySource.get(source) ?? 0) + 1;
      linesBySource.set(source, line);
      if (groupIndex === null) return [];
      let group = groups.get(String(groupIndex));
      if (group === undefined) {
        const name = asText(variablesOf(record)[by]).trim();
        const title =
          by === 'conversation' && record.chat !== null ? record.chat.title || opening(record.text) : name;
        group = {
          ...NO_RECORD,
          id: name,
          source,
          conversation,
          time,
          fields: { title, line },
          carried: record.carried ?? undefined,
        };
        groups.set(String(groupIndex), group);
      }
      if (record.status === 'failed') group.fields.failed = (group.fields.failed ?? 0) + 1;
      const shown = oneLine(`${role === null || isCounted ? '' : `${role}: `}${asText(output)}`);
      return [{ group: String(groupIndex), line: output === null ? null : shown }];
    },
    rowOf(name, from, lines) {
      const group = groups.get(name);
      if (group === undefined) throw new Error('A group was made without a member.');
      const { title, line, failed } = group.fields;
      const [first = 0, last = 0] = [from[0], from.at(-1)];
      const fields: IndexFields = { title, first, last, count: from.length, ...(failed && { failed }), line };
      const missing =
        failed && lines.length > 0 ? [`(Missing from these lines: ${failed} more, which failed.)`] : [];
      const text = isCounted ? countsText(lines) : [...lines, ...missing].join('\n');
      return { ...group, fields, text, derived: { from, scope: {} }, output: isCounted ? text : undefined };
    },
  };
}
