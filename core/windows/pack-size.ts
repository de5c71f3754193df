import type { Brief } from '../../schema/batch/brief.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Json } from '../../schema/json.js';
import { isObject } from '../json.js';
import { sum } from '../text/counts.js';

/** What the API allows in one request's schema. A pack's schema repeats the job's for each record. */
const MOST_FIELDS = { optional: 24, union: 16 };

/** The most records that may share a call: as many as were asked for, while the schema can still be enforced. */
export function packSize({ endpoint, schema }: Brief, wanted: number): number {
  if (endpoint === BUILTIN_ENDPOINT) return 1;
  const nodes = nodesOf(schema);
  const optional = sum(nodes, ({ properties, required }) =>
    isObject(properties)
      ? Object.keys(properties).filter((name) => !(Array.isArray(required) && required.includes(name))).length
      : 0,
  );
  const unions = nodes.filter(({ type, anyOf, oneOf }) => [type, anyOf, oneOf].some(Array.isArray)).length;
  const fitting = Math.floor(Math.min(MOST_FIELDS.optional / optional, MOST_FIELDS.union / unions));
  // A schema that is over the limit alone is not enforced in any case.
  return fitting === 0 ? wanted : Math.min(wanted, fitting);
}

function nodesOf(value: Json): Record<string, Json>[] {
  if (typeof value !== 'object' || value === null) return [];
  return [...(isObject(value) ? [value] : []), ...Object.values(value).flatMap(nodesOf)];
}
