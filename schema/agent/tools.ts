import { z } from 'zod';
import { globSchema } from './rules.js';

export const BUILT_IN_TOOLS = ['read', 'list', 'search', 'write', 'edit', 'shell'] as const;
export type BuiltInTool = (typeof BUILT_IN_TOOLS)[number];

/** Every agent has these, to keep its note, ask, wait and finish. */
export const OWN_TOOLS = ['note', 'recall', 'output', 'ask', 'wait', 'finish'] as const;

/** Whether a call may be repeated after an interruption: only an `unsafe` one may not. */
export const effectSchema = z.enum(['read-only', 'idempotent', 'unsafe']);
export type Effect = z.infer<typeof effectSchema>;

/** Variables that hold Stint's own credentials and addresses. No job can hand them to a tool. */
export const OWN_VARIABLE = /^(ANTHROPIC_|STINT_|TEMPORAL_)/i;

export const secondsSchema = z.number().positive().max(86_400);

const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'Expected the name of an environment variable');
const passed = variable.refine(
  (name) => !OWN_VARIABLE.test(name),
  "Stint's own variables (ANTHROPIC_*, STINT_*, TEMPORAL_*) are never passed to a tool",
);
const environment = {
  env: z.record(variable, z.coerce.string<string>()).default({}).describe('Variables to set.'),
  passEnv: z.array(passed).default([]).describe("Variables to copy from the worker's environment."),
};

/** Two underscores are left to MCP servers' tools. */
export const customToolNameSchema = z
  .string()
  .regex(/^[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*$/, 'Name a tool with letters, digits, - and _')
  .max(64)
  .refine(
    (name) => ![...BUILT_IN_TOOLS, ...OWN_TOOLS].some((tool) => tool === name),
    'That is the name of a built-in tool',
  );

/** `tools:`. Left out, it means every built-in tool and every tool of every MCP server. */
export const toolNamesSchema = z
  .array(z.union([z.string().min(1), z.strictObject({ use: customToolNameSchema })]))
  .describe(
    'Built-in tools, MCP servers (all of their tools), single MCP tools as server__tool, or custom tools as { use: name }.',
  );
export type ToolNames = z.infer<typeof toolNamesSchema>;

const server = {
  writes: z.array(globSchema).default([]).describe('Protected paths that this server may change.'),
  effects: z
    .record(z.string(), effectSchema)
    .default({})
    .describe("Effects by the server's own tool names. A tool that is not named is unsafe."),
  timeout: secondsSchema.default(120).describe('Seconds that one call may take.'),
};

const mcpServerSchema = z.union([
  z.strictObject({
    command: z.string().min(1).describe('A program that speaks MCP on stdio, started in the workspace.'),
    args: z.array(z.coerce.string<string>()).default([]),
    ...environment,
    ...server,
  }),
  z.strictObject({
    url: z.url({ protocol: /^https?$/ }).describe('A streamable HTTP endpoint.'),
    headers: z.record(z.string(), z.string()).default({}),
    tokenEnv: passed.optional().describe('A variable whose value is sent as the bearer token.'),
    ...server,
  }),
]);
export type McpServer = z.infer<typeof mcpServerSchema>;

/** `mcp:` */
export const mcpSchema = z.record(
  z
    .string()
    .regex(/^[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*$/, 'Name a server with letters, digits, - and _')
    .max(24)
    .refine((name) => !BUILT_IN_TOOLS.some((tool) => tool === name), 'That is the name of a built-in tool'),
  mcpServerSchema,
);
export type McpServers = z.infer<typeof mcpSchema>;

/** `sandbox:`, for the shell, `setup:` and `run` checks. Use `sandboxSchema.prefault({})` for the defaults. */
export const sandboxSchema = z.strictObject({
  network: z
    .union([z.boolean(), z.literal('setup')])
    .default(false)
    .describe('Whether commands reach the network. `setup`: only the setup command does.'),
  timeout: secondsSchema.default(300).describe('Seconds that a shell command or a check may take.'),
  setupTimeout: secondsSchema.default(1800).describe('Seconds that the setup command may take.'),
  maxOutput: z
    .int()
    .min(1000)
    .max(64_000_000)
    .default(4_000_000)
    .describe('Bytes of output after which a command is ended.'),
  read: z.array(z.string().min(1)).default([]).describe('More paths that commands may read.'),
  write: z.array(z.string().min(1)).default([]).describe('More paths that commands may write.'),
  ...environment,
  allowUnsandboxed: z
    .boolean()
    .default(false)
    .describe('Where there is no sandbox, run commands anyway, with all the access of your account.'),
});
export type SandboxSettings = z.infer<typeof sandboxSchema>;

/** `snapshots:` */
export const snapshotsSchema = z.strictObject({
  ignore: z
    .array(z.string().min(1))
    .default([])
    .describe(
      'More .gitignore lines, for paths that are never copied or reverted. `!dist/` covers a folder that git ignores.',
    ),
});
export type SnapshotSettings = z.infer<typeof snapshotsSchema>;
