/** Labels with descriptions, in files, and discovered from a sample. */

import type { Brief } from '../../schema/batch/brief.js';
import type { Question } from '../../schema/batch/question.js';
import type { LabelSet, Step } from '../../schema/batch/steps.js';
import type { Options } from '../../schema/jobs/options.js';
import type { Json } from '../../schema/json.js';
import { usageError } from '../errors.js';
import { sha256 } from '../hash.js';
import { isObject } from '../json.js';
import { clip } from '../text/clip.js';
import { percent, sum } from '../text/counts.js';
import { oneLine } from '../text/markdown.js';

export const OTHER = 'other';

/** The sample that labels are proposed from: so many rows, and so many characters of each. */
const SAMPLE = { rows: 200, characters: 300 };
/** `other` is large when it has this share of the rows, and this many. */
const LARGE = { share: 0.2, rows: 10 };

export function discoverCount(labels: Options['labels']): number | undefined {
  return isObject(labels) && typeof labels.discover === 'number' ? labels.discover : undefined;
}

/** Labels that are yet to be discovered stand as `other` alone. */
export function labelsOf(given: Options['labels']): Pick<Brief, 'labels' | 'descriptions'> {
  if (given === undefined || Array.isArray(given)) return { labels: given ?? null };
  if (discoverCount(given) !== undefined) return { labels: [OTHER] };
  const described = Object.entries(given).flatMap(([label, text]) =>
    text ? [[label, oneLine(String(text))]] : [],
  );
  return {
    labels: Object.keys(given),
    ...(described.length > 0 && { descriptions: Object.fromEntries(described) }),
  };
}

/** A label on each line, with any description after a colon. Blank lines, list marks and # comments are ignored. */
export function parseLabels(text: string, source: string): Record<string, string> {
  const lines = text.split(/\r\n?|\n/).map((line) => line.trim().replace(/^[-*•] +/, ''));
  const entries = lines
    .filter((line) => line !== '' && !/^#( |$)/.test(line))
    .map((line): [string, string] => {
      const [, label = '', description = ''] = /^(.*?)\s*(?:(?::\s|:$|\t)\s*(.*))?$/s.exec(line) ?? [];
      return [label, description];
    });
  const names = entries.map(([label]) => label.toLowerCase());
  const repeated = names.find((name, at) => names.indexOf(name) !== at);
  if (entries.length >= 2 && repeated === undefined && !names.includes(''))
    return Object.fromEntries(entries);
  const problem =
    repeated === undefined
      ? 'needs two labels or more, each with a name'
      : `has the label "${repeated}" twice`;
  throw usageError(
    'bad-labels',
    `${source} ${problem}.`,
    'Write one label on each line, as "name" or "name: description".',
  );
}

export function labelsFileText(labels: Record<string, string>): string {
  return Object.entries(labels)
    .map(([label, text]) => (text ? `${label}: ${text}\n` : `${label}\n`))
    .join('');
}

/** The brief of the call that proposes a step's labels. */
export function discoveryBrief(brief: Brief): Brief {
  const label = {
    type: 'object',
    required: ['name', 'description'],
    properties: { name: { type: 'string', minLength: 1, maxLength: 60 }, description: { type: 'string' } },
    additionalProperties: false,
  };
  return {
    ...brief,
    rules: [],
    checks: [],
    labels: null,
    combine: 'merge',
    members: 'plain',
    schema: {
      type: 'object',
      required: ['labels'],
      properties: { labels: { type: 'array', minItems: 1, items: label } },
      additionalProperties: false,
    },
  };
}

export function discoveryQuestion(instruction: string, count: number): Question {
  return {
    instruction: [
      'Each line of the <examples> above is one of many texts that will each be given one label.',
      `The instruction for each will be: ${JSON.stringify(instruction)}`,
      `Propose ${count} labels, or fewer if fewer cover the examples. They must not overlap, and each must suit several examples.`,
      'Give each a name of one to four words, and a description of one sentence. Leave out "other", which is added for you.',
    ].join('\n'),
    data: [{ name: 'examples', value: '' }],
    context: null,
  };
}

/** Keeps the distinct texts with the lowest hashes, which are spread over the rows and do not depend on their order. */
export class LabelSample {
  #byHash = new Map<string, string>();

  add(text: string): void {
    const line = clip(oneLine(text), SAMPLE.characters);
    this.#byHash.set(sha256('labels', line).toString('hex'), line);
    if (this.#byHash.size > 4 * SAMPLE.rows) this.#byHash = new Map(this.#lowest());
  }

  get text(): string {
    return this.#lowest()
      .map(([, line]) => line)
      .join('\n');
  }

  #lowest(): [string, string][] {
    return [...this.#byHash].sort(([a], [b]) => (a < b ? -1 : 1)).slice(0, SAMPLE.rows);
  }
}

/** The model's proposal, without repeats, cut to the count, and with `other`. */
export function labelSetOf(proposal: Json, discover: number): LabelSet {
  const seen = new Set([OTHER, '']);
  const proposed = (proposal as { labels: { name: string; description: string }[] }).labels.flatMap(
    (label) => {
      // A colon or a leading mark would not survive a labels file, and the window lists labels with commas.
      const name = oneLine(label.name.replace(/[:,]|^[-*•# ]+/g, ' '));
      const isNew = !seen.has(name.toLowerCase());
      seen.add(name.toLowerCase());
      return isNew ? [[name, oneLine(label.description)]] : [];
    },
  );
  return { discover, labels: withOther(Object.fromEntries(proposed.slice(0, discover))), isEdited: false };
}

export function withOther(labels: Record<string, string>): Record<string, string> {
  const hasOther = Object.keys(labels).some((label) => label.toLowerCase() === OTHER);
  return hasOther ? labels : { ...labels, [OTHER]: 'None of the labels above.' };
}

/** The frozen labels that a step is to use. A new count asks for new ones, unless a person has written them. */
export function frozenFor({ discover }: Step, set: LabelSet | undefined): LabelSet | undefined {
  return set?.isEdited || set?.discover === discover ? set : undefined;
}

export function otherWarning(jobId: string, step: string, counts: Record<string, number>): string | null {
  const [other, total] = [counts[OTHER] ?? 0, sum(Object.values(counts), Number)];
  if (other < LARGE.rows || other < LARGE.share * total) return null;
  return `${percent(other, total)} of the rows of ${step} are labelled "other", so its labels may be missing some. \`stint labels ${jobId} --step ${step}\` shows them, and --set replaces them.`;
}
