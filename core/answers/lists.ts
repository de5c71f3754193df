/** The lists in a JSON answer, which code can put together from the answers for a record's pieces. */

import type { Json } from '../../schema/json.js';
import { isObject } from '../json.js';

/** Concatenates the lists found at the same path in each value. Undefined if there are no lists. */
export function concatenated(values: Json[]): Json | undefined {
  if (values.some(Array.isArray)) return values.filter(Array.isArray).flat();
  const objects = values.filter(isObject);
  const entries = [...new Set(objects.flatMap(Object.keys))].flatMap((name): [string, Json][] => {
    const lists = concatenated(objects.map((each) => each[name] ?? null));
    return lists === undefined ? [] : [[name, lists]];
  });
  return entries.length === 0 ? undefined : Object.fromEntries(entries);
}

/** The value with each of its outermost lists changed. */
export function mapLists(value: Json, change: (list: Json[]) => Json[]): Json {
  if (Array.isArray(value)) return change(value);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, mapLists(each, change)]));
}

/** The value with these lists in place of its own. */
export function withLists(value: Json | undefined, lists: Json | undefined): Json {
  if (!isObject(lists)) return lists ?? value ?? null;
  const own = isObject(value) ? value : {};
  const replaced = Object.entries(lists).map(([name, each]) => [name, withLists(own[name], each)]);
  return { ...own, ...Object.fromEntries(replaced) };
}
