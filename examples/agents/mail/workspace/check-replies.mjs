// Passes if each message in the inbox has exactly one reply, addressed to its sender and not blank.
import { existsSync, readFileSync } from 'node:fs';

const lines = existsSync('outbox.jsonl') ? readFileSync('outbox.jsonl', 'utf8').split('\n') : [];
const sent = lines.filter(Boolean).map((line) => JSON.parse(line));

for (const { id, from } of JSON.parse(readFileSync('inbox.json', 'utf8'))) {
  const replies = sent.filter(
    (reply) => reply.inReplyTo === id && reply.to === from && reply.body.trim() !== '',
  );
  if (replies.length === 1) continue;
  console.log(`Error: ${id} needs one reply to ${from}, and has ${replies.length}.`);
  process.exitCode = 1;
}
