/** What a row of any step is found by. */
import type { Step } from '../../schema/batch/steps.js';
import type { Json } from '../../schema/json.js';

export interface Searchable {
  speaker: string;
  title: string;
  summary: string;
  text: string;
}

/** As words of every message, these would hide the messages that are about a user or an assistant. */
const UNNAMED_SPEAKER = /^(user|assistant|system|tool)$/i;
/** About as much as the embedding model reads. */
const EMBEDDED_CHARACTERS = 1200;

interface Row {
  role: string | null;
  text: string;
  output: Json;
  /** A group's fields. */
  fields?: { title?: Json; key?: Json };
  derived?: { scope: { item?: Json } };
}

/** An index entry's title, a group's key, or the item of `each`. */
export function titleOf(kind: Step['kind'], { fields, derived }: Row): Json {
  if (kind === 'records') return null;
  return (kind === 'groups' ? (fields?.title ?? fields?.key) : derived?.scope.item) ?? null;
}

/** The text of a group or a derived row is left out, since it is found in the step that it came from. */
export function searchableOf(kind: Step['kind'], row: Row): Searchable {
  const { role, text, output } = row;
  const isRecord = kind === 'records';
  return {
    speaker: isRecord && role !== null && !UNNAMED_SPEAKER.test(role) ? role : '',
    title: valuesOf(titleOf(kind, row)),
    summary: valuesOf(output),
    text: isRecord ? text : '',
  };
}

/** Keys are left out, since every record has the same ones. */
function valuesOf(value: Json): string {
  if (value === null) return '';
  if (typeof value !== 'object') return String(value);
  return Object.values(value).map(valuesOf).filter(Boolean).join(' · ');
}

/** Empty if there is nothing to embed. The summary stands in for the part of a long text that the model does not read. */
export function embeddedText({ speaker, title, summary, text }: Searchable): string {
  const opening = text.trimStart().slice(0, EMBEDDED_CHARACTERS);
  const isWhole = opening !== '' && opening.length < EMBEDDED_CHARACTERS;
  const body = isWhole ? opening : [title, summary, opening].filter(Boolean).join('\n');
  if (body === '') return '';
  return (speaker === '' ? body : `${speaker}: ${body}`).slice(0, EMBEDDED_CHARACTERS);
}
