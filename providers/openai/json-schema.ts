/** Strict mode, in which every property is required. An optional one is sent as nullable, and its null removed. */
import { hasUnsafeInteger } from '../../core/answers/extract.js';
import { isObject } from '../../core/json.js';
import { sum } from '../../core/text/counts.js';
import type { JsonSchema } from '../../schema/batch/brief.js';
import type { Json } from '../../schema/json.js';

/** The description also tells this null from one that the user's schema allows. */
const ABSENT = { type: 'null', description: 'This optional field is left out.' };
const ANNOTATION = /^(\$schema|\$id|\$comment|default|examples|deprecated)$/;
const SUPPORTED =
  /^(type|enum|const|title|description|pattern|multipleOf|(min|max)(imum|Items|Length)|exclusiveM(in|ax)imum)$/;
const FORMATS = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;
const DEFINITION = /^#(?:\/(\$defs|definitions)\/([\w.-]+))?$/;
/** What strict mode allows in one request's schema. A pack's schema repeats the job's for each record. */
const MOST = { properties: 5000, enumValues: 1000 };

/** Null if the root is not an object, which the API refuses. The prompt states the schema in any case. */
export function responseFormat(schema: JsonSchema): Json {
  if (schema.type !== 'object') return null;
  const strict = schema.anyOf ? null : toStrict(schema);
  return {
    type: 'json_schema',
    json_schema: { name: 'answer', strict: strict !== null, schema: strict ?? schema },
  };
}

/** Null if strict mode cannot express the schema. */
function toStrict(root: JsonSchema): Json {
  let isExpressible = true;
  function convert(node: Json): Json {
    if (!isObject(node) || !(node.type || node.anyOf || node.$ref)) isExpressible = false;
    if (!isObject(node)) return null;
    const strict: JsonSchema = {};
    for (const [keyword, value] of Object.entries(node)) {
      if (keyword === 'items') strict.items = convert(value);
      else if (keyword === 'anyOf') strict.anyOf = [value].flat().map(convert);
      else if (/^(properties|\$defs|definitions)$/.test(keyword)) strict[keyword] = mapValues(value, convert);
      else if (SUPPORTED.test(keyword) || (keyword === 'format' && FORMATS.test(`${value}`)))
        strict[keyword] = value;
      else if (keyword === '$ref') isExpressible &&= DEFINITION.test(`${value}`);
      else if (keyword === 'additionalProperties') isExpressible &&= value === false;
      else isExpressible &&= keyword === 'required' || ANNOTATION.test(keyword);
    }
    if (node.$ref) return { $ref: node.$ref };
    const types = [node.type].flat();
    if (types.includes('array') && !node.items) isExpressible = false;
    if (!types.includes('object')) return strict;
    const [names, required] = [Object.keys(node.properties ?? {}), [node.required ?? []].flat()];
    // With no other properties allowed, a map could only ever come back empty.
    if (names.length === 0 || required.some((name) => !names.includes(`${name}`))) isExpressible = false;
    const properties = mapValues(strict.properties, (property, name) =>
      required.includes(name) || allowsNull(property, root) ? property : { anyOf: [property, ABSENT] },
    );
    return { ...strict, properties, required: names, additionalProperties: false };
  }
  const strict = convert(root);
  return isExpressible ? strict : null;
}

function mapValues(object: Json | undefined, change: (value: Json, name: string) => Json): JsonSchema {
  return Object.fromEntries(Object.entries(object ?? {}).map(([name, value]) => [name, change(value, name)]));
}

/** The alternatives that a schema allows, through references and unions. */
function branchesOf(node: Json | undefined, root: JsonSchema, depth = 0): JsonSchema[] {
  if (!isObject(node) || depth > 8) return [];
  if (Array.isArray(node.anyOf)) return node.anyOf.flatMap((each) => branchesOf(each, root, depth + 1));
  if (!node.$ref) return [node];
  const [, group, name = ''] = DEFINITION.exec(`${node.$ref}`) ?? [];
  return branchesOf(group ? (root[group] as JsonSchema | undefined)?.[name] : root, root, depth + 1);
}

function allowsNull(node: Json, root: JsonSchema): boolean {
  return branchesOf(node, root).some(
    (branch) => [branch.type].flat().includes('null') && [branch.enum ?? null].flat().includes(null),
  );
}

/** A request's schema, if it has nulls that stand for optional fields. */
export function schemaWithAddedNulls(request: Json): JsonSchema | undefined {
  const format = (request as { response_format?: { json_schema: { schema: JsonSchema } } }).response_format;
  return format && JSON.stringify(format).includes(ABSENT.description)
    ? format.json_schema.schema
    : undefined;
}

/** The answer as the user's schema expects it. Text that would not survive parsing is left for the checker. */
export function withoutAddedNulls(text: string, root: JsonSchema): string {
  function restore(value: Json, node: Json | undefined): Json {
    const branches = branchesOf(node, root);
    if (Array.isArray(value))
      return value.map((item) => restore(item, branches.find(({ items }) => items)?.items));
    if (!isObject(value)) return value;
    const names = Object.keys(value).sort().join();
    const shape = branches.find(({ required }) => [required].flat().sort().join() === names);
    const properties = (shape?.properties ?? {}) as JsonSchema;
    const isAbsent = (name: string): boolean =>
      value[name] === null &&
      branchesOf(properties[name], root).some(({ description }) => description === ABSENT.description);
    const present = Object.entries(value).filter(([name]) => !isAbsent(name));
    return Object.fromEntries(present.map(([name, each]) => [name, restore(each, properties[name])]));
  }
  try {
    const value: Json = JSON.parse(text);
    const restored = JSON.stringify(restore(value, root));
    return restored === JSON.stringify(value) || hasUnsafeInteger(text) ? text : restored;
  } catch {
    return text;
  }
}

export function mostPacked(schema: JsonSchema | null): number {
  const count = (node: Json, keyword: string): number =>
    typeof node === 'object' && node !== null
      ? Object.keys((node as JsonSchema)[keyword] ?? {}).length +
        sum(Object.values(node), (child) => count(child, keyword))
      : 0;
  return Math.floor(
    Math.min(MOST.properties / (1 + count(schema, 'properties')), MOST.enumValues / count(schema, 'enum')),
  );
}
