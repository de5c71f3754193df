// A mailbox as an MCP server. Nothing leaves the machine: sending appends a line to outbox.jsonl.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { z } from 'zod';

const server = new McpServer({ name: 'mail', version: '1.0.0' });
const say = (text) => ({ content: [{ type: 'text', text }] });
const annotations = { readOnlyHint: true };

server.registerTool('inbox', { description: 'List the messages received.', annotations }, () =>
  say(readFileSync('inbox.json', 'utf8')),
);

server.registerTool('sent', { description: 'List the messages sent.', annotations }, () =>
  say(existsSync('outbox.jsonl') ? readFileSync('outbox.jsonl', 'utf8') : 'Nothing has been sent.'),
);

server.registerTool(
  'send',
  {
    description: 'Send a message. inReplyTo is the id of the message that it answers.',
    inputSchema: {
      to: z.string(),
      cc: z.array(z.string()).optional(),
      subject: z.string(),
      body: z.string(),
      inReplyTo: z.string().optional(),
    },
  },
  (message) => {
    appendFileSync('outbox.jsonl', `${JSON.stringify(message)}\n`);
    return say(`Sent to ${message.to}.`);
  },
);

await server.connect(new StdioServerTransport());
