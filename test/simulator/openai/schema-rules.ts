import { invalid } from '../errors.js';
import { entriesOf, isSchema, listOf, resolveRef, type Schema } from '../json-schema.js';

const UNSUPPORTED = new Set(
  `allOf oneOf not if then else dependentRequired dependentSchemas patternProperties propertyNames
   unevaluatedProperties minProperties maxProperties unevaluatedItems contains minContains maxContains
   uniqueItems prefixItems`.split(/\s+/),
);
const FORMATS = new Set('date-time time date duration email hostname ipv4 ipv6 uuid'.split(' '));
const MOST = { properties: 5000, 'enum values': 1000, 'characters of names and values': 120_000 };
const MAX_DEPTH = 10;

function problemOf(schema: Schema, root: Schema): string | undefined {
  const keywords = Object.keys(schema);
  const unsupported = keywords.find((keyword) => UNSUPPORTED.has(keyword));
  if (unsupported) return `'${unsupported}' is not permitted`;
  if (typeof schema.$ref === 'string') {
    if (!resolveRef(root, schema.$ref)) return `reference ${schema.$ref} is external or missing`;
    return keywords.length > 1 ? '$ref cannot have other keywords' : undefined;
  }
  if (!schema.type && !schema.anyOf) return "schema must have a 'type' key";
  if (schema.format !== undefined && !FORMATS.has(String(schema.format)))
    return `'${schema.format}' is not a valid format`;
  const types = listOf(schema.type);
  if (types.includes('array') && !schema.items) return 'array schema missing items';
  if (!types.includes('object')) return undefined;
  if (schema.additionalProperties !== false)
    return "'additionalProperties' is required to be supplied and to be false";
  const names = entriesOf(schema.properties).map(([name]) => name);
  const required = listOf(schema.required).map(String);
  const missing = names.find((name) => !required.includes(name));
  if (missing !== undefined) return `'required' must include every key in properties. Missing '${missing}'`;
  const extra = required.find((name) => !names.includes(name));
  return extra === undefined ? undefined : `Extra required key '${extra}' supplied`;
}

/** The rules of strict mode. `what` names the schema, as in `function 'look'`. */
export function checkStrictSchema(root: Schema, what: string, param: string): void {
  function refuse(problem: string): never {
    invalid(
      `Invalid schema for ${what}: ${problem}.`,
      param,
      param === 'response_format' ? undefined : 'invalid_function_parameters',
    );
  }
  if (root.type !== 'object' || root.anyOf) refuse("the root must be of type 'object', with no 'anyOf'");
  const totals = { properties: 0, 'enum values': 0, 'characters of names and values': 0 };
  function walk(schema: unknown, path: string, outer: number): void {
    if (!isSchema(schema)) refuse(`at ${path}, a schema must be an object`);
    const problem = problemOf(schema, root);
    if (problem) refuse(`at ${path}, ${problem}`);
    const depth = outer + (listOf(schema.type).includes('object') ? 1 : 0);
    if (depth > MAX_DEPTH) refuse(`more than ${MAX_DEPTH} levels of nesting`);
    const properties = entriesOf(schema.properties);
    const definitions = [schema.$defs, schema.definitions].flatMap(entriesOf);
    const names = [...properties, ...definitions].map(([name]) => name);
    totals.properties += properties.length;
    totals['enum values'] += listOf(schema.enum).length;
    totals['characters of names and values'] += [names, listOf(schema.enum), listOf(schema.const)]
      .flat()
      .join('').length;
    for (const [name, child] of properties) walk(child, `${path}/${name}`, depth);
    for (const [name, child] of definitions) walk(child, `#/$defs/${name}`, 0);
    for (const child of [schema.items, schema.anyOf].flatMap(listOf)) walk(child, path, depth);
  }
  walk(root, '#', 0);
  for (const name of Object.keys(MOST) as (keyof typeof MOST)[])
    if (totals[name] > MOST[name]) refuse(`${totals[name]} ${name} exceed the limit of ${MOST[name]}`);
}
