import { Ajv, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { z } from 'zod';
import { valueAt } from '../../../../core/agent/item-fields.js';
import { usageError } from '../../../../core/errors.js';
import { isObject } from '../../../../core/json.js';
import {
  BUILT_IN_TOOLS,
  type BuiltInTool,
  type Effect,
  type ToolNames,
} from '../../../../schema/agent/tools.js';
import { Refusal } from '../output/outcome.js';
import { matchWithTimeLimit } from '../output/pattern.js';
import type { ToolCall, ToolDefinition, Workspace } from '../types.js';
import { customTools } from './custom.js';
import { toolsOfServer } from './mcp.js';
import { withRealNames } from './names.js';

const path = z.string().min(1);
const line = z.int().min(1).optional();
const INPUTS = {
  read: z.strictObject({ path, from: line, to: line, column: line }),
  list: z.strictObject({ path: z.string().optional(), glob: z.string().min(1).optional() }),
  search: z.strictObject({
    pattern: z.string().min(1),
    path: z.string().optional(),
    glob: z.string().min(1).optional(),
    context: z.int().min(0).max(50).optional(),
  }),
  write: z.strictObject({ path, content: z.string() }),
  edit: z.strictObject({ path, old: z.string().min(1), new: z.string(), all: z.boolean().optional() }),
  shell: z.strictObject({
    command: z
      .string()
      .min(1)
      .refine((command) => !command.includes('\0'), 'A command cannot contain NUL'),
    timeout: z.number().positive().optional(),
  }),
};

const ABOUT: Record<BuiltInTool, [Effect, string]> = {
  read: [
    'read-only',
    'Read a page of a text file as numbered lines. from and to are line numbers. An absolute path reaches installed libraries.',
  ],
  list: ['read-only', 'List a folder, or with glob every matching file below it.'],
  search: [
    'read-only',
    'Find lines by regular expression in a file or folder, each with context lines around it. All lower case ignores case.',
  ],
  write: ['idempotent', 'Create or replace a file, and any folders above it.'],
  edit: ['unsafe', 'Replace the exact text old with new. It must occur once, unless all is true.'],
  shell: [
    'unsafe',
    'Run a bash command. The working folder and /tmp last until the stint ends; the paths of other tools always start at the root. Variables and background processes end with the command, so start a server and use it in one. .git is read-only: git diff and log work, but not commit, stash or checkout. timeout is in seconds.',
  ],
};

export type Input<Name extends BuiltInTool> = z.infer<(typeof INPUTS)[Name]>;

/** A call whose tool exists and whose input fits it. `outside`: an MCP server's tool, or a custom one. */
export type Parsed = { tool: ToolDefinition } & (
  | { [Name in BuiltInTool]: { kind: Name; input: Input<Name> } }[BuiltInTool]
  | { kind: 'outside'; input: Record<string, unknown> }
);

function isBuiltIn(name: string): name is BuiltInTool {
  return Object.hasOwn(INPUTS, name);
}

function definitionOf(name: BuiltInTool, { sandbox }: Workspace): ToolDefinition {
  const [effect, about] = ABOUT[name];
  // Bounds are enforced when a call is parsed. Spelled out, they would cost tokens on every turn.
  const { properties = {}, required = [] } = z.toJSONSchema(INPUTS[name]);
  const types = Object.entries(properties).map(([key, schema]) => [key, { type: valueAt(schema, 'type') }]);
  const description = name === 'shell' && sandbox.network !== true ? `${about} No network.` : about;
  return {
    name,
    description,
    inputSchema: { type: 'object', properties: Object.fromEntries(types), required },
    effect,
  };
}

export async function listTools(workspace: Workspace, names?: ToolNames): Promise<ToolDefinition[]> {
  const servers = Object.keys(workspace.mcp).sort();
  const wanted = names?.filter((name) => typeof name === 'string') ?? [...BUILT_IN_TOOLS, ...servers];
  const needed = servers.filter((server) =>
    wanted.some((name) => name === server || name.startsWith(`${server}__`)),
  );
  const all = BUILT_IN_TOOLS.map((name) => definitionOf(name, workspace));
  for (const server of needed) all.push(...(await toolsOfServer(workspace, server)));
  const known = [...servers, ...all.map(({ name }) => name)];
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw usageError(
      'tool-unknown',
      `The job names the tool "${unknown}", which does not exist.`,
      `Choose from: ${known.join(', ')}. A custom tool is named as { use: name }.`,
    );
  }
  const used = names?.flatMap((name) => (typeof name === 'string' ? [] : [name.use])) ?? [];
  return [
    ...all.filter(({ name, mcp }) => wanted.includes(name) || (mcp && wanted.includes(mcp.server))),
    ...customTools(workspace, used),
  ];
}

export function describeCall({ name, input }: ToolCall): string {
  const main = isBuiltIn(name)
    ? ['command', 'pattern', 'path', 'glob'].map((key) => valueAt(input, key))
    : [JSON.stringify(input)];
  return [name, ...main.filter((value) => typeof value === 'string')].join(' ');
}

export function parseCall(tools: readonly ToolDefinition[], { name, input }: ToolCall): Parsed {
  const tool = tools.find((each) => each.name === name);
  if (tool === undefined) {
    throw new Refusal(
      'unknown-tool',
      `There is no such tool. The workspace's tools: ${tools.map((each) => each.name).join(', ') || 'none'}.`,
    );
  }
  if (!isObject(input)) throw new Refusal('bad-input', 'The input must be an object.');
  if (isBuiltIn(name)) {
    const parsed = INPUTS[name].safeParse(
      Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null)),
    );
    if (parsed.success) return { tool, kind: name, input: parsed.data } as Parsed;
    const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
    throw new Refusal(
      'bad-input',
      `${problems.join('; ')}. It takes: ${Object.keys(INPUTS[name].shape).join(', ')}.`,
    );
  }
  const real = withRealNames(tool.inputSchema, input);
  const validate = validatorOf(tool.inputSchema);
  const tooSlow = "The input takes too long to check against the tool's patterns.";
  if (validate === null || matchWithTimeLimit(() => validate(real), tooSlow))
    return { tool, kind: 'outside', input: real };
  const problems = (validate.errors ?? []).map(
    ({ instancePath, message }) => `${instancePath.slice(1) || 'input'} ${message}`,
  );
  throw new Refusal('bad-input', `${problems.join('; ')}.`);
}

const validators = new Map<string, ValidateFunction | null>();

/** Null for a schema that cannot be compiled. The server then judges the input alone. */
function validatorOf(schema: ToolDefinition['inputSchema']): ValidateFunction | null {
  const key = JSON.stringify(schema);
  const options = { strict: false, allErrors: true, validateFormats: false, validateSchema: false };
  for (const Dialect of [Ajv2020, Ajv]) {
    if (validators.get(key)) break;
    try {
      validators.set(key, new Dialect(options).compile(schema));
    } catch {
      validators.set(key, null);
    }
  }
  return validators.get(key) ?? null;
}
