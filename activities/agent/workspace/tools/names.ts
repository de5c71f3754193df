/** MCP allows names that the model's API rejects, and one such name would fail every request of the job. */
import { sha256 } from '../../../../core/hash.js';
import { isObject } from '../../../../core/json.js';
import type { ToolDefinition } from '../types.js';

type Schema = ToolDefinition['inputSchema'];

const NAME_CHARACTERS = 64;
const HASH_BYTES = 3;
/** Keywords whose values are data, and those whose keys are names rather than keywords. */
const DATA = ['const', 'enum', 'default', 'examples'];
const NAMED_SCHEMAS = ['properties', 'patternProperties', '$defs', 'definitions'];

/** A name that has to be changed gets a hash, to stay distinct. */
function aliasOf(name: string, refused: RegExp): string {
  const allowed = name.replace(refused, '_');
  if (allowed === name && name !== '' && name.length <= NAME_CHARACTERS) return name;
  const hash = sha256(name).toString('hex', 0, HASH_BYTES);
  return `${allowed.slice(0, NAME_CHARACTERS - hash.length - 1)}_${hash}`;
}

export function toolNameFor(name: string): string {
  return aliasOf(name, /[^\w-]/g);
}

/** A tool's schema as the model is shown it, and the real name of each property there. */
export function aliased(schema: Schema): { schema: Schema; realNames: Map<string, string> } {
  const realNames = new Map<string, string>();
  function rename(name: string): string {
    const alias = aliasOf(name, /[^\w.-]/g);
    realNames.set(alias, name);
    return alias;
  }
  function visit(node: unknown): unknown {
    if (Array.isArray(node)) return node.map(visit);
    return mapEntries(node, (keyword, value) => {
      if (DATA.includes(keyword)) return [keyword, value];
      if (keyword === 'required' && Array.isArray(value)) return [keyword, value.map(String).map(rename)];
      if (!NAMED_SCHEMAS.includes(keyword)) return [keyword, visit(value)];
      const nameOf = keyword === 'properties' ? rename : String;
      return [keyword, mapEntries(value, (name, inner) => [nameOf(name), visit(inner)])];
    });
  }
  return { schema: visit(schema) as Schema, realNames };
}

/** The model's input, under the names that the tool knows. */
export function withRealNames(schema: Schema, input: object): Record<string, unknown> {
  const { realNames } = aliased(schema);
  function visit(node: unknown): unknown {
    if (Array.isArray(node)) return node.map(visit);
    return mapEntries(node, (name, value) => [realNames.get(name) ?? name, visit(value)]);
  }
  return visit(input) as Record<string, unknown>;
}

function mapEntries(node: unknown, change: (key: string, value: unknown) => [string, unknown]): unknown {
  return isObject(node) ? Object.fromEntries(Object.entries(node).map((entry) => change(...entry))) : node;
}
