import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { valueAt } from '../../../../core/agent/item-fields.js';
import { messageOf, usageError } from '../../../../core/errors.js';
import { isObject } from '../../../../core/json.js';
import { clip } from '../../../../core/text/clip.js';
import type { Effect, McpServer } from '../../../../schema/agent/tools.js';

import { outcomeOf, pagedOutcome, Refusal } from '../output/outcome.js';
import type { Outcome, ToolDefinition, Workspace } from '../types.js';
import { connectionTo } from './connections.js';
import { toolNameFor } from './names.js';

const DESCRIPTION_CHARACTERS = 2000;
const TIMED_OUT = -32001;
/** The only code of JSON-RPC's that cannot come after the tool has run. */
const NO_SUCH_METHOD = -32601;
const SESSION_GONE = 404;

export function serverNamed({ mcp }: Workspace, name: string): McpServer {
  const server = mcp[name];
  if (server === undefined)
    throw new Refusal('unknown-tool', `The job no longer has the MCP server ${name}.`);
  return server;
}

/** Sorted by name, whatever order the server lists them in. */
export async function toolsOfServer(workspace: Workspace, name: string): Promise<ToolDefinition[]> {
  const server = serverNamed(workspace, name);
  const tools = new Map<string, Tool>();
  try {
    const { client } = await connectionTo(workspace, server, name);
    const cursors = new Set<string | undefined>([undefined]);
    for (const cursor of cursors) {
      const page = await client.listTools(cursor === undefined ? {} : { cursor });
      for (const tool of page.tools) tools.set(tool.name, tool);
      cursors.add(page.nextCursor);
    }
  } catch (error) {
    throw usageError(
      'mcp-unavailable',
      `The MCP server "${name}" did not list its tools: ${messageOf(error)}`,
      `Check mcp.${name} in the job file. A command is started in the workspace.`,
      error,
    );
  }
  const unknown = Object.keys(server.effects).find((tool) => !tools.has(tool));
  if (unknown !== undefined) {
    throw usageError(
      'tool-unknown',
      `mcp.${name}.effects names "${unknown}", which the server does not have.`,
      `Choose from: ${[...tools.keys()].join(', ')}.`,
    );
  }
  return [...tools.values()]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((tool) => {
      const inputSchema = plainObject(tool.inputSchema);
      return {
        name: toolNameFor(`${name}__${tool.name}`),
        description: clip(tool.description ?? tool.title ?? tool.name, DESCRIPTION_CHARACTERS),
        inputSchema,
        effect: effectOf(server, tool.name),
        mcp: { server: name, tool: tool.name },
      };
    });
}

/**
 * The API refuses a schema with these keywords at its top, and with it every call of the job. So the model is
 * shown them in words, and the server is left to enforce them.
 */
function plainObject({
  $schema: _,
  oneOf,
  anyOf,
  allOf,
  ...schema
}: Tool['inputSchema']): Tool['inputSchema'] {
  const branches = [oneOf, anyOf, allOf].flat().filter(isObject);
  if (branches.length === 0) return schema;
  const demand = `The input must also fit: ${JSON.stringify({ oneOf, anyOf, allOf })}`;
  return {
    ...schema,
    description: [schema.description, demand].filter(Boolean).join(' '),
    properties: Object.assign({}, ...branches.map((branch) => branch.properties), schema.properties),
  };
}

/** A server's own hints are not trusted, since a wrong one would let an unsafe call be repeated after a crash. */
export function effectOf(server: McpServer | undefined, tool: string): Effect {
  return Object.entries(server?.effects ?? {}).find(([name]) => name === tool)?.[1] ?? 'unsafe';
}

interface McpCall {
  tried: string;
  server: string;
  tool: string;
  effect: Effect;
  input: Record<string, unknown>;
}

/** A call is sent again only when the server says that it no longer knows the session, and so did not run it. */
export async function callServer(
  workspace: Workspace,
  call: McpCall,
  signal?: AbortSignal,
  again = true,
): Promise<Outcome> {
  const { tried } = call;
  const server = serverNamed(workspace, call.server);
  const connection = await connectionTo(workspace, server, call.server, signal).catch((error: unknown) => {
    signal?.throwIfAborted();
    throw new Refusal(
      'unavailable',
      `The server could not be reached, so nothing was sent: ${messageOf(error)}`,
      'yes',
    );
  });
  try {
    if (call.effect !== 'read-only') await workspace.requireLease?.();
    const options = { timeout: server.timeout * 1000, ...(signal && { signal }) };
    const { CallToolResultSchema } = await import('@modelcontextprotocol/sdk/types.js');
    // `callTool` would throw away the result of a call that ran, if it does not fit the tool's output schema.
    const result = await connection.client.request(
      { method: 'tools/call', params: { name: call.tool, arguments: call.input } },
      CallToolResultSchema,
      options,
    );
    const output = clip(textOf(result), workspace.sandbox.maxOutput);
    return result.isError
      ? outcomeOf(tried, output, { class: 'tool-error', retry: 'no' })
      : pagedOutcome(tried, output);
  } catch (error) {
    const code = valueAt(error, 'code');
    if (code === NO_SUCH_METHOD)
      return outcomeOf(tried, messageOf(error), { class: 'bad-input', retry: 'no' });
    // Closing ends a local server, so a call that was given up on cannot take effect later.
    await connection.close();
    signal?.throwIfAborted();
    if (code === SESSION_GONE && again) return callServer(workspace, call, signal, false);
    return outcomeOf(tried, [messageOf(error), connection.stderrTail()].join('\n'), {
      class: code === TIMED_OUT ? 'timeout' : 'crashed',
      retry: call.effect === 'unsafe' ? 'unknown' : 'yes',
    });
  }
}

function textOf({ content, structuredContent }: CallToolResult): string {
  if (content.length === 0 && structuredContent !== undefined)
    return JSON.stringify(structuredContent, null, 1);
  return content
    .map((part) => {
      if (part.type === 'text') return part.text;
      if (part.type === 'resource_link') return `[${part.name}: ${part.uri}]`;
      if (part.type !== 'resource') return `[${part.mimeType}, not shown]`;
      return 'text' in part.resource ? part.resource.text : `[${part.resource.uri}, not shown]`;
    })
    .join('\n');
}
