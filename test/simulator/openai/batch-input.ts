import type { BatchError } from 'openai/resources/batches';
import { z } from 'zod';
import type { BatchEntry } from '../batches.js';
import { tokensIn } from '../prompt.js';
import { jsonObject } from '../request.js';
import { knownModel } from './models.js';

export const CHAT_PATH = '/v1/chat/completions';
const MAX_REQUESTS = 50_000;

// A body is checked only when the batch ends.
const lineShape = z.strictObject({
  custom_id: z.string().min(1),
  method: z.literal('POST'),
  url: z.string(),
  body: jsonObject,
});

function parseLine(text: string): z.infer<typeof lineShape> | undefined {
  try {
    return lineShape.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Any problem fails the whole batch. */
export function readInput(text: string): { entries: BatchEntry[]; problems: BatchError[]; tokens: number } {
  const entries: BatchEntry[] = [];
  const problems: BatchError[] = [];
  const ids = new Set<string>();
  let tokens = 0;
  for (const [index, json] of text.trimEnd().split('\n').entries()) {
    const note = (code: string, message: string) =>
      problems.push({ code, message, line: index + 1, param: null });
    const line = parseLine(json);
    if (!line) {
      note('invalid_json_line', 'This line is not JSON with a custom_id, a method, a url and a body.');
      continue;
    }
    const { custom_id, url, body } = line;
    entries.push({ custom_id, params: body });
    tokens += tokensIn(JSON.stringify(body.messages ?? '').length);
    if (url !== CHAT_PATH)
      note('invalid_url', "The URL of this request does not match the batch's endpoint.");
    if (ids.has(custom_id)) note('duplicate_custom_id', 'The custom_id of this request is a duplicate.');
    if (!knownModel(body.model))
      note('model_not_found', `The model '${body.model}' is not supported by the Batch API.`);
    else if (body.model !== entries[0]?.params.model)
      note('mismatched_model', 'A batch must use a single model.');
    if (index === MAX_REQUESTS) note('too_many_tasks', `A batch may hold at most ${MAX_REQUESTS} requests.`);
    ids.add(custom_id);
  }
  return { entries, problems, tokens };
}
