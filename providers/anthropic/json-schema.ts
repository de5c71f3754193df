/** The subset of JSON Schema that the Messages API enforces. */
import { transformJSONSchema } from '@anthropic-ai/sdk/lib/transform-json-schema';
import { isObject } from '../../core/json.js';
import { sum } from '../../core/text/counts.js';
import type { JsonSchema } from '../../schema/batch/brief.js';
import type { Json } from '../../schema/json.js';

/** The schema in the subset that the API enforces, or null where that would change its meaning. */
export function enforceable(schema: JsonSchema): JsonSchema | null {
  if (hasOpenObject(schema)) return null;
  try {
    return transformJSONSchema(schema);
  } catch {
    return null;
  }
}

/** The API allows no properties but the listed ones, so a map could only ever come back empty. */
function hasOpenObject(node: Json): boolean {
  if (typeof node !== 'object' || node === null) return false;
  if (!Array.isArray(node) && [node.type].flat().includes('object')) {
    if (!node.properties || node.patternProperties || typeof node.additionalProperties === 'object')
      return true;
  }
  return Object.values(node).some(hasOpenObject);
}

/** What the API allows in one request's schema. A pack's schema repeats the job's for each record. */
const MOST_FIELDS = { optional: 24, union: 16 };

export function mostPacked(schema: JsonSchema | null): number {
  const nodes = nodesOf(schema);
  const optional = sum(nodes, ({ properties, required }) =>
    isObject(properties)
      ? Object.keys(properties).filter((name) => !(Array.isArray(required) && required.includes(name))).length
      : 0,
  );
  const unions = nodes.filter(({ type, anyOf, oneOf }) => [type, anyOf, oneOf].some(Array.isArray)).length;
  return Math.floor(Math.min(MOST_FIELDS.optional / optional, MOST_FIELDS.union / unions));
}

function nodesOf(value: Json): Record<string, Json>[] {
  if (typeof value !== 'object' || value === null) return [];
  return [...(isObject(value) ? [value] : []), ...Object.values(value).flatMap(nodesOf)];
}
