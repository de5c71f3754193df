/** What the measurements share: the corpus, the model, and a folder that keeps what the model said. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import Anthropic from '@anthropic-ai/sdk';

export interface Lab {
  corpus: string;
  out: string;
  endpoint: string;
  model: string;
}

export interface Item {
  id: string;
  text: string;
}

/** A call may wait behind others on a slow machine. */
export const PATIENCE_SECONDS = 1800;

export function readCorpus({ corpus }: Lab, name: string): string {
  return gunzipSync(readFileSync(join(corpus, name))).toString();
}

export function parseLines<Row>(jsonl: string): Row[] {
  return jsonl
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Distinct one-line messages of 40 to 160 characters, evenly spread over the corpus. */
export function shortMessages(lab: Lab, count: number): Item[] {
  const fitting = parseLines<Item>(readCorpus(lab, 'dialogues-18000.jsonl.gz')).filter(({ text }) =>
    /^.{40,160}$/.test(text),
  );
  const distinct = [...new Map(fitting.map(({ id, text }) => [text, { id, text }])).values()];
  const step = Math.floor(distinct.length / count);
  return distinct.filter((_, at) => at % step === 0).slice(0, count);
}

/** Raw results are kept, so that a run that was stopped goes on, and scoring again needs no model. */
export async function kept<Raw>({ out }: Lab, name: string, measure: () => Promise<Raw>): Promise<Raw> {
  const path = join(out, `${name}.json`);
  if (!existsSync(path)) writeFileSync(path, JSON.stringify(await measure(), null, 1));
  return JSON.parse(readFileSync(path, 'utf8'));
}

/** One call, not through Stint. `tokens` is the size of the window and the reply together. */
export async function ask(
  { endpoint, model }: Lab,
  request: Omit<Anthropic.MessageCreateParamsNonStreaming, 'model'>,
): Promise<{ text: string; tokens: number; isWhole: boolean }> {
  const { content, usage, stop_reason } = await new Anthropic({
    baseURL: endpoint,
    apiKey: 'none',
    maxRetries: 0,
  }).messages.create({ model, ...request }, { timeout: PATIENCE_SECONDS * 1000 });
  return {
    text: content.map((block) => (block.type === 'text' ? block.text : '')).join(''),
    tokens: usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + usage.output_tokens,
    isWhole: stop_reason === 'end_turn',
  };
}
