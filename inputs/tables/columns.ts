import { usageError } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import { count, sum } from '../../core/text/counts.js';
import type { Json } from '../../schema/json.js';
import type { Reading } from '../reading.js';
import type { JsonObject } from '../text/json.js';

/** Which column holds each part of a record. */
export interface Columns {
  text: string | null;
  id: string | null;
  conversation: string | null;
  role: string | null;
  time: string | null;
}

const words = (list: string): string[] => list.trim().split(/\s+/);

const TEXT_NAMES = words(`
  text content contents body message msg comment comments review description prompt question answer response
  feedback transcript utterance sentence document article abstract post tweet input output completion
  texte texto testo tekst inhalt nachricht kommentar beschreibung commentaire comentario mensaje текст 本文 内容`);
const ID_NAMES = words('id uuid guid uid identifier key');
const CONVERSATION_NAMES = words(`
  conversation conversationid conversationuuid convid thread threadid chatid sessionid dialogueid dialogid`);
const ROLE_NAMES = words('role speaker sender authorrole');
const TIME_NAMES = words(`
  timestamp datetime createdat created createtime createdtime createddate createdon sentat date time ts`);

/** A header without its case, spaces and punctuation. */
export function normalizeName(name: string): string {
  return name
    .normalize('NFC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/** Names columns one after another. A repeated name becomes `name (2)`. */
export function distinctNamer(): (typed: string) => string {
  // Each name that is taken has the number to try for its next copy, so that many copies do not take quadratic time.
  const nextCopy = new Map<string, number>();
  return (typed) => {
    let [name, copy] = [typed, nextCopy.get(typed) ?? 2];
    while (nextCopy.has(name)) name = `${typed} (${copy++})`;
    nextCopy.set(name, 2).set(typed, copy);
    return name;
  };
}

function lastWord(name: string): string {
  const parts = name.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').match(/[\p{L}\p{N}]+/gu);
  return parts?.at(-1)?.toLowerCase() ?? '';
}

export function isTextName(name: string): boolean {
  return TEXT_NAMES.includes(normalizeName(name)) || TEXT_NAMES.includes(lastWord(name));
}

/** Whether a cell reads as the name of a column that Stint would look for. */
export function isKnownName(name: string): boolean {
  if (name.length > 60) return false;
  const known = [TEXT_NAMES, ID_NAMES, CONVERSATION_NAMES, ROLE_NAMES, TIME_NAMES];
  if (known.some((names) => names.includes(normalizeName(name)))) return true;
  return /^\S+(\s\S+)?$/.test(name.trim()) && ['id', 'text'].includes(lastWord(name));
}

/** A row's value under `name`, under another spelling of it, or at a dotted path such as `body.text`. */
export function fieldOf(fields: JsonObject, name: string): Json | undefined {
  if (Object.hasOwn(fields, name)) return fields[name];
  const spelling = spellingOf(name, Object.keys(fields));
  if (spelling !== undefined) return fields[spelling];
  if (!name.includes('.')) return undefined;
  let value: Json | undefined = fields;
  for (const step of name.split('.')) {
    if (Array.isArray(value)) value = value[Number(step)];
    else value = isObject(value) && Object.hasOwn(value, step) ? value[step] : undefined;
  }
  return value;
}

function spellingOf(name: string, names: string[]): string | undefined {
  const wanted = normalizeName(name);
  return names.includes(name)
    ? name
    : names.find((other) => wanted !== '' && normalizeName(other) === wanted);
}

/** Chooses from the file's first rows, and notes the choice in its report. */
export function chooseColumns(sample: JsonObject[], reading: Reading): Columns {
  const { textField, idField } = reading.options;
  const names = [...new Set(sample.flatMap((row) => Object.keys(row)))];
  const first = (wanted: string[]): string | null =>
    wanted.map((name) => spellingOf(name, names)).find((name) => name !== undefined) ?? null;
  const given = (name: string, flag: string): string => {
    if (sample.some((row) => fieldOf(row, name) !== undefined)) return spellingOf(name, names) ?? name;
    throw usageError(
      'input-field-missing',
      `${reading.source} has no field ${JSON.stringify(name)}. Its fields are ${listed(names)}.`,
      `Name one of them with ${flag}.`,
    );
  };
  const labels = {
    conversation: first(CONVERSATION_NAMES),
    role: first(ROLE_NAMES),
    time: first(TIME_NAMES),
  };
  const free = names.filter((name) => !Object.values(labels).includes(name));
  const id = idField === undefined ? guessId(free, sample, reading) : given(idField, '--id-field');
  const others = free.filter((name) => name !== id);
  const text =
    textField === undefined
      ? guessText({ names, others }, sample, reading)
      : given(textField, '--text-field');
  reading.report.textField = text;
  reading.report.idField = id;
  reading.report.guessed =
    (text !== null && textField === undefined) || (id !== null && idField === undefined);
  return { text, id, ...labels };
}

function guessId(names: string[], sample: JsonObject[], reading: Reading): string | null {
  const exact = ID_NAMES.map((name) => spellingOf(name, names)).find((name) => name !== undefined);
  if (exact !== undefined) return exact;
  // `ticket_id` names the row, but `customer_id` may not: it must at least differ from row to row.
  const candidates = names.filter((name) => {
    const values = sample.map((row) => row[name]).filter((value) => value !== undefined && value !== '');
    return (
      ['id', 'uuid'].includes(lastWord(name)) && values.length > 0 && new Set(values).size === values.length
    );
  });
  if (candidates.length > 1) {
    reading.warn(`the id could be ${listed(candidates)}, so none is used. Name one with --id-field.`);
  }
  return candidates.length === 1 ? (candidates[0] ?? null) : null;
}

function guessText(
  { names, others }: { names: string[]; others: string[] },
  sample: JsonObject[],
  reading: Reading,
): string | null {
  const exact = spellingOf('text', others);
  if (exact !== undefined && !sample.every((row) => isObject(row[exact]))) return exact;
  const columns = others.map((name) => profileOf(name, sample));
  const candidates = textCandidates(columns);
  const empty = emptyTextColumn(columns, candidates);
  if (candidates.length === 1 && empty === undefined) return candidates[0] ?? null;
  if (reading.options.textOptional) return null;
  // A list of dates or numbers with no header has nothing else to read.
  if (names.length === 1 && names[0] === 'column 1') return names[0];
  if (empty !== undefined) {
    const rows = sample.length === 1 ? 'row' : `${count(sample.length)} rows`;
    throw usageError(
      'input-field-ambiguous',
      `${reading.source}: ${listed([empty.name])} ${empty.blank ? 'is blank' : 'holds few words'} in the first ${rows}, so the text could be that or ${listed(candidates)}.`,
      'Check the export, or name the field to read with --text-field.',
    );
  }
  throw candidates.length === 0
    ? usageError(
        'input-field-missing',
        `${reading.source} has no field that looks like text. Its fields are ${listed(names)}.`,
        sample.length === 1 && Object.values(sample[0] ?? {}).every(isObject)
          ? 'Save it as an array with an object for each record (in pandas, orient="records"), or pass --text-field.'
          : 'Name the one to read with --text-field.',
      )
    : usageError(
        'input-field-ambiguous',
        `${reading.source} has several fields that could be the text: ${listed(candidates)}.`,
        'Name the one to read with --text-field.',
      );
}

/** What a column holds in the first rows. */
interface Profile {
  name: string;
  blank: boolean;
  /** Its name is one of `TEXT_NAMES`. */
  named: boolean;
  hasWords: boolean;
  prose: boolean;
  length: number;
}

/** Shorter values, on average, may as well be names or addresses. */
const SENTENCE_LENGTH = 30;

function profileOf(name: string, sample: JsonObject[]): Profile {
  const values = sample
    .map((row) => row[name])
    .filter((value) => value != null && (typeof value !== 'string' || value.trim() !== ''));
  const texts = values.filter((value): value is string => typeof value === 'string' && /\p{L}/u.test(value));
  return {
    name,
    blank: values.length === 0,
    named: isTextName(name),
    hasWords: texts.length > 0 && texts.length * 2 >= values.length,
    // Chinese, Japanese and Thai are written without spaces.
    prose: texts.some((text) => /\S\s+\S|[\u0e00-\u0e7f\u3040-\u9fff]{4}/.test(text)),
    length: sum(texts, (text) => text.length) / Math.max(1, texts.length),
  };
}

/** A blank or wordless column that may be the real text column, which makes the only candidate doubtful. */
function emptyTextColumn(columns: Profile[], candidates: string[]): Profile | undefined {
  const chosen = columns.find(({ name }) => name === candidates[0]);
  if (chosen === undefined || chosen.named || candidates.length > 1) return undefined;
  return (
    columns.find(({ named, hasWords }) => named && !hasWords) ??
    columns.find(({ blank }) => blank && chosen.length < SENTENCE_LENGTH)
  );
}

function textCandidates(columns: Profile[]): string[] {
  const hasWords = columns.filter((column) => column.hasWords);
  const named = hasWords.filter((column) => column.named);
  const prose = hasWords.filter((column) => column.prose);
  const longest = (among: Profile[]): number => among.reduce((most, c) => Math.max(most, c.length), 0);
  let chosen: Profile[];
  if (named.length > 0) {
    // A known name wins, unless another column holds much longer prose.
    chosen = [...named, ...prose.filter((c) => !c.named && c.length > Math.max(80, 5 * longest(named)))];
  } else if (prose.length > 0) {
    chosen = prose.filter((column) => longest(prose) < SENTENCE_LENGTH || column.length * 3 > longest(prose));
  } else {
    // Single words are the text only where there is nothing else.
    chosen = columns.filter(
      (column) => (column.named && column.blank) || (column.hasWords && columns.length === 1),
    );
  }
  return chosen.map((column) => column.name);
}

export function listed(names: string[]): string {
  const shown = names.slice(0, 30).map((name) => JSON.stringify(name.slice(0, 60)));
  return (shown.join(', ') || 'none') + (names.length > 30 ? ` and ${names.length - 30} more` : '');
}
