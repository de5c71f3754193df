import { createRequire } from 'node:module';
import { digest, seedOf } from './digest.js';
import { entriesOf, isSchema, listOf, resolveRef, type Schema } from './json-schema.js';
import type { ReplyBlock } from './replies.js';
import type { MessagesRequest } from './request.js';

const FORMATS: Record<string, string> = {
  'date-time': '2026-01-02T03:04:05Z',
  date: '2026-01-02',
  time: '03:04:05Z',
  duration: 'P1D',
  email: 'someone@example.com',
  hostname: 'example.com',
  uri: 'https://example.com/',
  ipv4: '192.0.2.1',
  ipv6: '2001:db8::1',
  uuid: '00000000-0000-4000-8000-000000000000',
};
/** A tool that is not strict may have a recursive schema. */
const MAX_DEPTH = 32;

/** The answer to a call whose `text` is this: one line of 100 characters, which is 40 tokens. */
export function defaultAnswer(text: string): string {
  return `The writer of record ${digest(text).slice(0, 12)} makes one main point, backs it up briefly and ends without a plea.`;
}

function matching(pattern: string, seed: string): string | undefined {
  // Loaded on demand: few tests need it, and it is slow to load.
  const fc: typeof import('fast-check') = createRequire(import.meta.url)('fast-check');
  return fc.sample(fc.stringMatching(new RegExp(pattern)), { seed: seedOf(seed), numRuns: 1 })[0];
}

function valueFitting(root: Schema, text: string): unknown {
  const build = (schema: unknown, path: string[]): unknown => {
    if (!isSchema(schema) || path.length > MAX_DEPTH) return null;
    const seed = `${path.join('/')} ${text}`;
    if (typeof schema.$ref === 'string') return build(resolveRef(root, schema.$ref), [...path, '$ref']);
    if ('const' in schema) return schema.const;
    if (Array.isArray(schema.enum)) return schema.enum[seedOf(seed) % schema.enum.length];
    if (Array.isArray(schema.anyOf)) return build(schema.anyOf[0], path);
    if (Array.isArray(schema.allOf)) {
      const parts = schema.allOf.map((part) => build(part, path));
      return parts.every(isSchema) ? Object.assign({}, ...parts) : parts[0];
    }
    switch (listOf(schema.type)[0]) {
      case 'object':
        return Object.fromEntries(
          entriesOf(schema.properties).map(([name, child]) => [name, build(child, [...path, name])]),
        );
      case 'array':
        return [build(schema.items, [...path, '0'])];
      case 'integer':
      case 'number':
        return seedOf(seed) % 100;
      case 'boolean':
        return seedOf(seed) % 2 === 0;
      case 'null':
        return null;
      default:
        return (
          FORMATS[String(schema.format)] ??
          (typeof schema.pattern === 'string' ? matching(schema.pattern, seed) : defaultAnswer(text))
        );
    }
  };
  return build(root, []);
}

export function defaultContent(request: MessagesRequest, text: string): ReplyBlock[] {
  const choice = request.tool_choice;
  const forced = request.tools?.find(
    (tool) => choice?.type === 'any' || (choice?.type === 'tool' && choice.name === tool.name),
  );
  if (forced)
    return [{ type: 'tool_use', name: forced.name, input: valueFitting(forced.input_schema, text) }];
  const schema = request.output_config?.format?.schema;
  return [{ type: 'text', text: schema ? JSON.stringify(valueFitting(schema, text)) : defaultAnswer(text) }];
}
