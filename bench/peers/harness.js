// What the JavaScript contenders share. Each is run as: node NAME.js WORK OUT CONCURRENCY [DATABASE_URL]
import { readFileSync, writeFileSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';

const [work, out, inFlight, url] = process.argv.slice(2);
const client = new Anthropic({ maxRetries: 0 });

export const concurrency = Number(inFlight);
export const databaseUrl = url;
const { request, before, after, texts } = JSON.parse(readFileSync(work, 'utf8'));
const loadedAt = Date.now();

export async function summarise(text) {
  const messages = [{ role: 'user', content: before + text + after }];
  return (await client.messages.create({ ...request, messages })).content.at(-1).text;
}

/** Prints the seconds that `run` takes to turn the texts into a file of answers, and when the code had loaded. */
export async function timed(run) {
  const started = performance.now();
  const answers = await run(texts);
  writeFileSync(out, answers.map((answer) => `${JSON.stringify(answer)}\n`).join(''));
  console.log((performance.now() - started) / 1000, loadedAt);
}
