import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { type Session, withoutQuery } from '../client/session.js';
import { version } from '../core/environment/installation.js';
import { messageOf, StintError } from '../core/errors.js';
import { INSTRUCTIONS, TOOLS } from './tools.js';

export interface Served {
  /** The only jobs that can be seen. Without it, all can. */
  jobIds: string[] | undefined;
  withSession<T>(use: (session: Session) => Promise<T>): Promise<T>;
}

function failure(thrown: unknown): CallToolResult {
  const error = withoutQuery(thrown);
  const text = error instanceof StintError ? `${error.message} ${error.remedy}` : messageOf(error);
  return { isError: true, content: [{ type: 'text', text }] };
}

/** Resolves when the client has closed its end. Calls under way are still answered. */
export async function serveOverStdio({ jobIds, withSession }: Served): Promise<void> {
  const server = new McpServer({ name: 'stint', version: version() }, { instructions: INSTRUCTIONS });
  for (const [name, { description, input, run }] of Object.entries(TOOLS)) {
    const annotations = { readOnlyHint: true, openWorldHint: false };
    server.registerTool(name, { description, inputSchema: input, annotations }, (args, call) => {
      const { signal, _meta: { progressToken } = {} } = call;
      let progress = 0;
      function onProgress(message: string): void {
        if (progressToken === undefined) return;
        const params = { progressToken, progress: ++progress, message };
        call.sendNotification({ method: 'notifications/progress', params }).catch(() => {});
      }
      return withSession((session) => run(args, { session, jobIds, signal, onProgress })).then(
        (text): CallToolResult => ({ content: [{ type: 'text', text }] }),
        failure,
      );
    });
  }
  const ended = once(process.stdin, 'end');
  await server.connect(new StdioServerTransport());
  await ended;
}
