import { invalid } from './errors.js';
import { entriesOf, isSchema, listOf, resolveRef, type Schema } from './json-schema.js';
import type { Model } from './models.js';
import type { PromptRequest } from './request.js';

const SUPPORTED = new Set(
  `type properties required additionalProperties items minItems enum const anyOf allOf pattern format
   $ref $defs definitions $schema $id $comment title description default examples
   deprecated readOnly writeOnly`.split(/\s+/),
);
const UNSUPPORTED = new Set(
  `oneOf not if then else minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
   maxItems uniqueItems contains minContains maxContains prefixItems minProperties maxProperties
   patternProperties propertyNames dependentRequired dependentSchemas`.split(/\s+/),
);
const LOOKAROUND_OR_BACKREFERENCE = /\(\?<?[=!]|\\[1-9k]/;

interface Walk {
  root: Schema;
  where: string;
  model: Model;
  /** Shared by every schema of the request, because the limits are per request. */
  totals: { optional: number; unions: number };
}

function checkKeywords(schema: Schema, { where, model }: Walk): void {
  for (const keyword of Object.keys(schema)) {
    if (UNSUPPORTED.has(keyword) || (model.version >= 5.6 && !SUPPORTED.has(keyword)))
      invalid(`${where}: keyword '${keyword}' is not supported`);
  }
  if (schema.minItems !== undefined && schema.minItems !== 0 && schema.minItems !== 1)
    invalid(`${where}: 'minItems' values other than 0 or 1 are not supported`);
  if (listOf(schema.type).includes('object') && schema.additionalProperties !== false)
    invalid(`${where}: for 'object' type, 'additionalProperties' must be explicitly set to false`);
  if (
    typeof schema.pattern === 'string' &&
    LOOKAROUND_OR_BACKREFERENCE.test(schema.pattern.replaceAll('\\\\', ''))
  )
    invalid(`${where}: 'pattern' may not use lookaround or backreferences`);
}

function checkNode(schema: unknown, ancestors: Schema[], walk: Walk): void {
  if (!isSchema(schema)) invalid(`${walk.where}: every schema must be an object`);
  if (ancestors.includes(schema)) invalid(`${walk.where}: recursive schemas are not supported`);
  checkKeywords(schema, walk);
  const properties = entriesOf(schema.properties);
  walk.totals.optional += properties.filter(([name]) => !listOf(schema.required).includes(name)).length;
  if (schema.anyOf !== undefined || listOf(schema.type).length > 1) walk.totals.unions++;

  const children = [
    ...properties.map(([, child]) => child),
    ...[schema.items, schema.anyOf, schema.allOf].flatMap(listOf),
  ];
  if (typeof schema.$ref === 'string')
    children.push(
      resolveRef(walk.root, schema.$ref) ??
        invalid(`${walk.where}: '$ref' ${schema.$ref} is external or missing`),
    );
  for (const child of children) checkNode(child, [...ancestors, schema], walk);
}

/** Applies the limits of structured outputs to the output format and to strict tools. */
export function checkSchemas(request: PromptRequest, model: Model): void {
  const totals = { optional: 0, unions: 0 };
  const check = (root: Schema, where: string): void => checkNode(root, [], { root, where, model, totals });
  const format = request.output_config?.format;
  if (format) check(format.schema, 'output_config.format.schema');
  const strict = request.tools?.filter((tool) => tool.strict) ?? [];
  if (strict.length > 20) invalid(`tools: too many strict tools (${strict.length}); the limit is 20`);
  for (const tool of strict) check(tool.input_schema, `tools.${tool.name}.input_schema`);
  if (totals.optional > 24)
    invalid(`Schemas contain too many optional parameters (${totals.optional}); the limit is 24`);
  if (totals.unions > 16) invalid(`Schemas contain too many union types (${totals.unions}); the limit is 16`);
}
