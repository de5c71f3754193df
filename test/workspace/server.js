// An MCP server with one tool for each way to behave. Run as a program, it speaks on stdio.
import { appendFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

export function makeServer() {
  const server = new McpServer({ name: 'test', version: '1' });
  const say = (text) => ({ content: [{ type: 'text', text }] });
  server.registerTool('who.am.i', { annotations: { readOnlyHint: true } }, () =>
    say(JSON.stringify({ pid: process.pid, env: process.env })),
  );
  server.registerTool(
    'send',
    { inputSchema: { to: z.array(z.string()), body: z.string().optional() } },
    ({ to }) => {
      for (const file of to) appendFileSync(file, 'sent\n');
      return say('sent');
    },
  );
  server.registerTool('refuse', { annotations: { idempotentHint: true } }, () => ({
    ...say('No.'),
    isError: true,
  }));
  server.registerTool('hang', {}, () => new Promise(() => setTimeout(() => {}, 60_000)));
  server.registerTool('crash', {}, () => process.exit(1));
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await makeServer().connect(new StdioServerTransport());
