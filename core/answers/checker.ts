import { isDeepStrictEqual } from 'node:util';
import type { Brief, Check } from '../../schema/batch/brief.js';
import type { Json } from '../../schema/json.js';
import { usageError } from '../errors.js';
import { isObject } from '../json.js';
import { citationFault, memberIds } from '../steps/citations.js';
import { ATTACHMENT_MARK, asText, compilePrompt } from '../templates/template.js';
import { TOO_SLOW, withTimeLimit } from '../time-limit.js';
import { hasUnsafeInteger, jsonIn, labelIn, withoutThinking } from './extract.js';
import { compileSchema, type Judged, PATTERN_MILLISECONDS } from './json-schema.js';
import { concatenated } from './lists.js';

/** Decides, in code, whether an answer counts. `record` is the text that the model was shown. */
interface Checker {
  /** The text of a reply. */
  read(reply: string, record: string): Judged;
  /** An output that is already a value: one of a packed reply's, or a person's correction. */
  accept(output: Json, record: string): Judged;
}

const PLACEHOLDER = new RegExp(
  [
    String.raw`\{\{\s*[\w .-]{1,40}\s*\}\}`,
    // Not followed by a bracket, which would make it a Markdown link.
    String.raw`[[<](?:insert|your|enter) [^\]>\n]{1,40}[\]>](?!\()`,
    String.raw`\[(?:[a-z']+[ _]){0,3}(?:name|date|number|address|placeholder|here)\](?!\()`,
    String.raw`^[[<](?:summary|answer)[\]>]$`,
    'lorem ipsum',
  ].join('|'),
  'gi',
);

/** The tags that mark off a record's text in a window. */
const TAGGED = /^(?:<record>\s*)?<text>(.*)<\/text>(?:\s*<\/record>)?$/s;

/** Matches any tag that a window of this prompt may put around a record or its parts. */
function windowTags(prompt: string): RegExp {
  const names = ['record', 'earlier_messages', 'text', ...compilePrompt(prompt).dataNames];
  return new RegExp(`</?(?:${names.join('|')})(?:[-_]\\d+){0,2}(?: id="\\d+")?>`, 'gi');
}

function patternFault(pattern: string, text: string): string | null {
  const matches = withTimeLimit(PATTERN_MILLISECONDS, () => new RegExp(pattern, 'u').test(text));
  if (matches === TOO_SLOW) return `could not be checked, since /${pattern}/ takes too long on it`;
  return matches ? null : `must match /${pattern}/`;
}

/** `isPiece`: the answers will be joined, so each is held only to what no other piece could make good. */
export async function compileChecker(brief: Brief, isPiece = false): Promise<Checker> {
  const { prompt, schema, labels } = brief;
  const checks = isPiece ? brief.checks.map((check) => pieceCheck(check, schema)) : brief.checks;
  const tags = windowTags(prompt);
  for (const { field } of checks) requireField(field, schema);
  const shape =
    schema === null
      ? (value: Json): Judged => plainShape(value, labels)
      : await compileSchema(schema, isPiece);

  function accept(value: Json, record: string): Judged {
    // A schema that requires nothing is an instance of itself.
    if (schema?.properties && isObject(value) && isDeepStrictEqual(value.properties, schema.properties))
      return { error: 'the answer is the schema itself, not values that fit it' };
    const shaped = shape(value);
    if ('error' in shaped) return shaped;
    const error = firstFault(
      isPiece && schema !== null ? (concatenated([shaped.output]) ?? {}) : shaped.output,
      labels === null ? checks : [{ allowPlaceholders: true }, ...checks],
      record,
      tags,
    );
    const fault =
      error ?? (brief.members === 'cited' ? citationFault(textsIn(shaped.output), memberIds(record)) : null);
    return fault === null ? shaped : { error: fault };
  }

  function read(whole: string, record: string): Judged {
    const reply = withoutThinking(whole, record);
    if (schema === null && labels === null) return accept(reply, record);
    const json = jsonIn(reply);
    if (json !== null) {
      if (hasUnsafeInteger(json))
        return { error: 'the answer has a number too large to keep exactly; give it as a string' };
      const judged = accept(JSON.parse(json), record);
      if (schema !== null || 'output' in judged) return judged;
    }
    return schema === null ? accept(reply, record) : { error: 'the answer is not JSON' };
  }
  return { read, accept };
}

function pieceCheck({ notBlank: _notBlank, use: _use, ...ofItems }: Check, schema: Brief['schema']): Check {
  return schema === null ? { allowPlaceholders: ofItems.allowPlaceholders } : ofItems;
}

function requireField(field: string | undefined, schema: Brief['schema']): void {
  let node: Json | undefined = schema;
  for (const step of field?.split('.') ?? []) {
    while (isObject(node) && isObject(node.items)) node = node.items;
    // Past a reference or a union the schema no longer says plainly which fields there are.
    if (schema !== null && !(isObject(node) && isObject(node.properties))) return;
    const properties: Record<string, Json> =
      isObject(node) && isObject(node.properties) ? node.properties : {};
    node = properties[step];
    if (node !== undefined) continue;
    const remedy =
      schema === null
        ? 'Add a schema, or leave `field` out.'
        : `Use one of: ${Object.keys(properties).join(', ')}.`;
    throw usageError(
      'bad-check',
      `A check names the field "${field}", which the answer does not have.`,
      remedy,
    );
  }
}

/** Text, or a label, which may also come as `{"label": ...}`. */
function plainShape(value: Json, labels: string[] | null): Judged {
  const inner = labels !== null && isObject(value) ? value.label : value;
  if (typeof inner !== 'string') return { error: 'the answer is not text' };
  const text = inner.trim();
  if (text === '') return { error: 'the answer was blank' };
  if (labels === null) return { output: text };
  const label = labelIn(text, labels);
  return label === null ? { error: `the answer must be one of: ${labels.join(', ')}` } : { output: label };
}

function firstFault(output: Json, checks: Check[], record: string, tags: RegExp): string | null {
  let squeezed: string | undefined;
  const inRecord = (text: string): boolean => {
    squeezed ??= wording(record);
    return squeezed.includes(wording(text));
  };

  const tagged = typeof output === 'string' ? TAGGED.exec(output)?.[1]?.trim() : undefined;
  if (tagged && inRecord(tagged) && !inRecord(asText(output)))
    return 'the answer only repeats the record, tags and all';

  const exempt = new Set(
    checks.flatMap((check) =>
      check.allowPlaceholders ? valuesAt(output, check.field).flatMap(textsIn) : [],
    ),
  );
  for (const text of textsIn(output).filter((each) => !exempt.has(each))) {
    const untagged = text.replace(tags, '');
    if (untagged !== text && untagged.trim() === '' && !inRecord(text))
      return 'the answer has only the tags that mark off the record';
    // A record about templates is rightly summarised with their placeholders.
    const unfilled = text.match(PLACEHOLDER)?.find((match) => !inRecord(match));
    if (unfilled !== undefined) return `the answer has an unfilled placeholder, ${squeeze(unfilled)}`;
  }

  for (const check of checks) {
    // A worker that has a custom check runs it in this one's place. Anywhere else nothing may pass it.
    if (check.use !== undefined) return `only a worker can run the custom check ${check.use}`;
    const name = check.field ?? 'the answer';
    const values = valuesAt(output, check.field);
    if (check.notBlank && values.length === 0) return `${name} must not be blank`;
    for (const value of values) {
      // Code cannot read a scan, so an export marks its quotes as unchecked.
      const fault = faultOf(asText(value), check, record.startsWith(ATTACHMENT_MARK) ? () => true : inRecord);
      if (fault !== null) return `${name} ${fault}`;
    }
  }
  return null;
}

function faultOf(text: string, check: Check, inRecord: (text: string) => boolean): string | null {
  const { notBlank, quoted, minLength = 0, maxLength, maxWords, pattern } = check;
  const length = [...text].length;
  const words = text.match(/\S+/g)?.length ?? 0;
  if ((notBlank || quoted) && words === 0) return 'must not be blank';
  if (length < minLength) return `must have at least ${minLength} characters, not ${length}`;
  if (maxLength !== undefined && length > maxLength)
    return `must have at most ${maxLength} characters, not ${length}`;
  if (maxWords !== undefined && words > maxWords) return `must have at most ${maxWords} words, not ${words}`;
  if (quoted && !inRecord(text)) return 'must be quoted word for word from the record';
  return pattern === undefined ? null : patternFault(pattern, text);
}

/** The page, from 1, on which a quote begins. Null if the text does not have it. */
export function pageFinder(text: string, starts: number[]): (quote: string) => number | null {
  const pages = starts.map((start, at) => wording(text.slice(start, starts[at + 1])));
  const whole = pages.filter(Boolean).join(' ');
  return (quote) => {
    let offset = whole.indexOf(wording(quote));
    if (offset < 0) return null;
    return (
      1 +
      pages.findIndex((page) => {
        offset -= page === '' ? 0 : page.length + 1;
        return offset < 0;
      })
    );
  };
}

/** Models straighten or curl quotation marks and dashes as they copy, which changes no word. */
function wording(text: string): string {
  return squeeze(text.normalize().replace(/[\u00ad\u200b]/g, ''))
    .replace(/["`´‘’‚‛ʼ′“”„‟«»‹›]/g, "'")
    .replace(/[\p{Pd}−]+/gu, '-')
    .replaceAll('…', '...');
}

/** Line wrapping is not part of the wording. */
function squeeze(text: string): string {
  return text.toWellFormed().replace(/\s+/g, ' ').trim();
}

/** The values at a dotted path, through any lists. Null and absent ones are left out. */
export function valuesAt(output: Json, field: string | undefined): Json[] {
  const spread = (value: Json | undefined): Json[] =>
    Array.isArray(value) ? value.flatMap(spread) : value === null || value === undefined ? [] : [value];
  return (field?.split('.') ?? []).reduce(
    (values, step) => values.flatMap((value) => (isObject(value) ? spread(value[step]) : [])),
    spread(output),
  );
}

export function textsIn(value: Json): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** A check in words, for the model. Empty if it asks nothing. */
export function describeCheck({
  field,
  notBlank,
  minLength,
  maxLength,
  maxWords,
  pattern,
  quoted,
}: Check): string {
  const demands = [
    notBlank && 'not be blank',
    minLength !== undefined && `have at least ${minLength} characters`,
    maxLength !== undefined && `have at most ${maxLength} characters`,
    maxWords !== undefined && `have at most ${maxWords} words`,
    pattern !== undefined && `match /${pattern}/`,
    quoted && 'be copied word for word from the record',
  ].filter(Boolean);
  return demands.length === 0 ? '' : `${field ?? 'The answer'} must ${demands.join(' and ')}.`;
}
