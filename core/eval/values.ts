/** Whether an answer is what a person typed or a spreadsheet saved as the truth. */
import type { Brief } from '../../schema/batch/brief.js';
import type { Json } from '../../schema/json.js';
import { isObject } from '../json.js';
import { asText } from '../templates/template.js';

/** A JSON Schema. */
export type Shape = Record<string, Json>;

export function shapeOf({ schema, labels }: Pick<Brief, 'schema' | 'labels'>): Shape {
  return schema ?? { type: 'string', ...(labels && { enum: labels }) };
}

/** Null unless the answer is an object whose fields are known. */
export function fieldsOf({ properties }: Shape): Map<string, Shape> | null {
  if (!isObject(properties)) return null;
  return new Map(Object.entries(properties).map(([name, shape]) => [name, isObject(shape) ? shape : {}]));
}

function typesOf({ type, anyOf }: Shape): Json[] {
  return Array.isArray(anyOf) ? anyOf.filter(isObject).flatMap(typesOf) : [type ?? []].flat();
}

/** The values that an answer can have, if they are few. */
export function choicesOf(shape: Shape): Json[] | null {
  return Array.isArray(shape.enum) ? shape.enum : typesOf(shape).includes('boolean') ? [true, false] : null;
}

export function yesOrNo(text: string): boolean | undefined {
  const word = text.trim();
  return /^(true|t|yes|y|1|✓)$/i.test(word) ? true : /^(false|f|no|n|0|✗)$/i.test(word) ? false : undefined;
}

function parsed(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A cell as the value that it stands for in an answer of this shape. What fits no such value is left as it is. */
export function fromCell(cell: Json, shape: Shape): Json {
  const [text, types, choices] = [asText(cell).trim(), typesOf(shape), choicesOf(shape)];
  if (typeof cell === 'object') return cell;
  const value = parsed(text.replace(/^\+/, ''));
  const isYesOrNo = choices?.every((each) => yesOrNo(asText(each)) !== undefined);
  const spelling = (each: Json): string => comparable(each).replace(/(?<=\S)[\s_-]+/g, ' ');
  const tests = [
    (each: Json) => isSame(each, text) || each === value,
    (each: Json) => spelling(each) === spelling(text),
    (each: Json) => isYesOrNo && yesOrNo(asText(each)) === yesOrNo(text),
  ];
  const [choice] = tests.map((test) => choices?.filter(test)).find((found) => found?.length === 1) ?? [];
  if (choice !== undefined) return choice;
  if (types.includes('string')) return text;
  if (types.includes('array') && !Array.isArray(value))
    return text
      .split(/[,;|\n]/)
      .flatMap((part) =>
        part.trim() === '' ? [] : [fromCell(part, isObject(shape.items) ? shape.items : {})],
      );
  return value === undefined ? text : value;
}

/** The same for values that differ only in case, spacing, or the order of a list. */
export function comparable(value: Json | undefined): string {
  if (Array.isArray(value)) return JSON.stringify(value.map(comparable).sort());
  if (isObject(value))
    return comparable(Object.entries(value).map(([name, each]) => `${name}=${comparable(each)}`));
  return asText(value).normalize().trim().replace(/\s+/g, ' ').toLowerCase();
}

export function isSame(a: Json | undefined, b: Json | undefined): boolean {
  return comparable(a) === comparable(b);
}
