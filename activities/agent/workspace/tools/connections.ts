import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { proxiedFetch } from '../../../../core/environment/proxy.js';
import { messageOf } from '../../../../core/errors.js';
import type { McpServer } from '../../../../schema/agent/tools.js';
import { trustedPath } from '../paths.js';
import { namedVariables } from '../sandbox/command.js';
import { killProcessTree, newProcessTree, recordRootProcess } from '../sandbox/processes.js';
import type { Workspace } from '../types.js';

export interface Connection {
  client: Client;
  /** False once the server has gone, or another worker has ended it. */
  isOpen(): boolean;
  /** The end of what the server wrote to stderr. */
  stderrTail(): string;
  close(): Promise<void>;
}

const START_MS = 60_000;
const STDERR_CHARACTERS = 2000;
/** By state folder, then by server. Only a cache: whatever is missing is connected again. */
const cached = new Map<string, Map<string, Promise<Connection>>>();

export async function connectionTo(
  workspace: Workspace,
  server: McpServer,
  name: string,
  signal?: AbortSignal,
): Promise<Connection> {
  const connections = cached.get(workspace.state) ?? new Map<string, Promise<Connection>>();
  cached.set(workspace.state, connections);
  const previous = connections.get(name)?.catch(() => null);
  const next = (async (): Promise<Connection> => {
    const connection = await previous;
    if (connection?.isOpen()) return connection;
    await connection?.close();
    return connect(workspace, server, signal);
  })();
  connections.set(name, next);
  return next;
}

export async function closeConnections(state: string): Promise<void> {
  const connections = [...(cached.get(state)?.values() ?? [])];
  cached.delete(state);
  await Promise.all(connections.map(async (pending) => (await pending.catch(() => null))?.close()));
}

/** The SDK is loaded here, so that workers with no MCP job never pay for it. */
async function connect(workspace: Workspace, server: McpServer, signal?: AbortSignal): Promise<Connection> {
  const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
  const client = new Client({ name: 'stint', version: '1' });
  const link = 'url' in server ? await overHttp(workspace, server) : await overStdio(workspace, server);
  let open = true;
  client.onclose = () => {
    open = false;
  };
  const connection: Connection = {
    client,
    isOpen: () => open && link.isOpen(),
    stderrTail: link.stderrTail,
    async close() {
      open = false;
      await link.close(client);
    },
  };
  try {
    await client.connect(link.transport, { timeout: START_MS, ...(signal && { signal }) });
    link.started();
    return connection;
  } catch (error) {
    await connection.close();
    const cause = error instanceof TypeError ? (error.cause ?? error) : error;
    throw new Error([messageOf(cause), link.stderrTail()].filter(Boolean).join('\n'), { cause: error });
  }
}

interface Link extends Pick<Connection, 'isOpen' | 'stderrTail'> {
  transport: Parameters<Client['connect']>[0];
  started(): void;
  close(client: Client): Promise<void>;
}

async function overStdio(
  { root, state, env }: Workspace,
  server: Extract<McpServer, { command: string }>,
): Promise<Link> {
  const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
  const { tree, env: mark } = newProcessTree(state);
  // The SDK adds HOME, LOGNAME, SHELL, TERM and USER, and nothing else.
  const transport = new StdioClientTransport({
    command: server.command,
    args: server.args,
    cwd: root,
    env: { PATH: trustedPath(env.PATH, root), ...namedVariables(server, env), ...mark },
    stderr: 'pipe',
  });
  let written = '';
  transport.stderr?.on('data', (chunk: Buffer) => {
    written = (written + chunk.toString()).slice(-STDERR_CHARACTERS);
  });
  return {
    transport,
    isOpen: () => existsSync(tree),
    stderrTail: () => written.trim(),
    started() {
      if (transport.pid !== null) recordRootProcess(tree, transport.pid);
    },
    async close(client) {
      await client.close();
      await killProcessTree(tree);
    },
  };
}

async function overHttp({ env }: Workspace, server: Extract<McpServer, { url: string }>): Promise<Link> {
  const { StreamableHTTPClientTransport } = await import(
    '@modelcontextprotocol/sdk/client/streamableHttp.js'
  );
  const headers = { ...server.headers };
  if (server.tokenEnv !== undefined) {
    const token = namedVariables({ env: {}, passEnv: [server.tokenEnv] }, env)[server.tokenEnv];
    if (!token) throw new Error(`${server.tokenEnv} is not set in the worker's environment`);
    headers.Authorization = `Bearer ${token}`;
  }
  const transport = new StreamableHTTPClientTransport(new URL(server.url), {
    requestInit: { headers },
    fetch: proxiedFetch,
  });
  return {
    transport,
    isOpen: () => true,
    stderrTail: () => '',
    started() {},
    async close(client) {
      // Ending the session is a courtesy, so a server that does not answer is not waited for.
      await Promise.race([transport.terminateSession().catch(() => {}), sleep(1000, null, { ref: false })]);
      await client.close();
    },
  };
}
