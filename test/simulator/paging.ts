import { invalid } from './errors.js';

export interface Page<Item> {
  data: Item[];
  has_more: boolean;
  first_id: string | null;
  last_id: string | null;
}

export function pageOf<Item extends { id: string }>(
  items: Item[],
  query: URLSearchParams,
  { after = 'after_id', usual = 20, most = 1000 } = {},
): Page<Item> {
  const limit = Number(query.get('limit') ?? usual);
  if (!Number.isInteger(limit) || limit < 1 || limit > most) invalid(`limit: must be from 1 to ${most}`);
  const position = (name: string): number | undefined => {
    const id = query.get(name);
    if (id === null) return undefined;
    const index = items.findIndex((item) => item.id === id);
    return index >= 0 ? index : invalid(`${name}: ${id} does not exist`);
  };
  const before = position('before_id');
  const start = before === undefined ? (position(after) ?? -1) + 1 : Math.max(0, before - limit);
  const end = before ?? start + limit;
  const data = items.slice(start, end);
  return {
    data,
    has_more: before === undefined ? end < items.length : start > 0,
    first_id: data[0]?.id ?? null,
    last_id: data.at(-1)?.id ?? null,
  };
}
