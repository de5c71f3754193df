/** Tries what jobs rely on against a real endpoint, with the requests that jobs make and the code that reads them. */

import { z } from 'zod';
import { compileChecker } from '../../core/answers/checker.js';
import type { Judged } from '../../core/answers/json-schema.js';
import { finishedText } from '../../core/answers/stop-reasons.js';
import { limitsOf } from '../../core/jobs/limits.js';
import { costOf, priceOf } from '../../core/prices.js';
import { compilePrompt } from '../../core/templates/template.js';
import { count, sum } from '../../core/text/counts.js';
import { BYTES_PER_TOKEN } from '../../core/text/tokens.js';
import { recordWindow } from '../../core/windows/batch.js';
import { fillFrame } from '../../core/windows/frame.js';
import { bytesOf, isCacheable } from '../../core/windows/size.js';
import { Provider, ProviderError } from '../../providers/anthropic/batches.js';
import { MOST_UNSTREAMED_TOKENS } from '../../providers/anthropic/encode.js';
import { messagesModel } from '../../providers/anthropic/send.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Usage } from '../../schema/calls/prices.js';
import { RESOURCE_NAMES, RESOURCES } from '../../schema/calls/rates.js';
import { type Model, NO_USAGE, type Reply } from '../../schema/calls/reply.js';
import type { Window } from '../../schema/calls/window.js';
import type { Finding, Verdict } from '../../schema/finding.js';

export interface LiveReport {
  findings: Finding[];
  calls: number;
  /** Null when the model's price is unknown. */
  dollars: number | null;
}

const RECORD = 'Parcel 4417 left the Leeds depot two days late because of snow, and should arrive on Friday.';
const SCHEMA = {
  type: 'object',
  properties: { parcel: { type: 'integer' }, depot: { type: 'string' } },
  required: ['parcel', 'depot'],
  additionalProperties: false,
};
const FILLER = 'This sentence only makes the brief long enough for the provider to cache it. ';
/** Of the filler: enough for most models' caches, and for those with the highest minimum. */
const COPIES = { usual: 100, most: 350 };
const DEFAULTS = limitsOf({});

/** `brief` is that of a job with no options but its model. Makes five short calls at most. */
export async function checkLive(brief: Brief, key: string | null): Promise<LiveReport> {
  const trial = new Trial(brief, key);
  const first = await trial.ask(brief);
  const findings = [{ name: 'Messages', ...messages(brief, first) }];
  if (first.reply.kind === 'completion') {
    const checks: Record<string, () => Promise<Verdict> | Verdict> = {
      'Rate limits': () => rateLimits(first.reply),
      'Structured output': () => structuredOutput(trial),
      'Prompt caching': () => caching(trial),
      Streaming: () => streaming(trial),
      'Models route': () => modelsRoute(trial),
      'Token counting': () => tokenCounting(trial),
      'Message Batches': () => batchRoutes(trial),
    };
    for (const [name, check] of Object.entries(checks)) findings.push({ name, ...(await check()) });
  }
  const price = priceOf(brief.model);
  const dollars = price && sum(trial.usages, (usage) => costOf(price, usage));
  return { findings, calls: trial.usages.length, dollars };
}

interface Asked {
  reply: Reply;
  judged: Judged;
}

class Trial {
  readonly usages: Usage[] = [];
  readonly brief: Brief;
  readonly provider: Provider;
  readonly #model: Model;

  constructor(brief: Brief, key: string | null) {
    this.brief = brief;
    this.provider = new Provider(brief.endpoint, key, brief.model);
    this.#model = messagesModel(brief.endpoint, key);
  }

  async ask(brief: Brief, maxTokens = DEFAULTS.maxTokens): Promise<Asked> {
    const reply = await this.#model(windowOf(brief, maxTokens), DEFAULTS.timeout);
    this.usages.push(reply.kind === 'completion' ? reply.usage : NO_USAGE);
    if (reply.kind !== 'completion')
      return { reply, judged: { error: reply.kind === 'blocked' ? reply.reason.message : reply.message } };
    const finished = finishedText(reply);
    const checker = await compileChecker(brief);
    return { reply, judged: 'text' in finished ? checker.read(finished.text, RECORD) : finished };
  }
}

function windowOf(brief: Brief, maxTokens = DEFAULTS.maxTokens): Window {
  const question = compilePrompt(brief.prompt).apply({ text: RECORD }, null);
  return recordWindow(brief, question, { model: brief.model, maxTokens, native: true });
}

const ok = (found: string): Verdict => ({ state: 'ok', found });
const warning = (found: string, remedy: string): Verdict => ({ state: 'warning', found, remedy });

const REMEDIES: Record<string, string> = {
  'bad-key': 'Correct ANTHROPIC_API_KEY.',
  'no-credit': 'Add credit in the Console.',
  'spend-cap': 'Raise the spend limit, or wait for it to reset.',
};

function messages({ model }: Brief, { reply, judged }: Asked): Verdict {
  if ('output' in judged) return ok(`${model} summarised a record`);
  const remedy =
    (reply.kind === 'blocked' && REMEDIES[reply.reason.code]) ||
    'Check ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY and --model, and try again.';
  return { state: 'missing', found: judged.error, remedy };
}

function rateLimits({ rates }: Reply): Verdict {
  const limits = RESOURCES.flatMap((resource) => {
    const bucket = rates?.buckets[resource];
    return bucket === undefined ? [] : [`${count(Math.round(bucket.perMinute))} ${RESOURCE_NAMES[resource]}`];
  });
  if (limits.length > 0) return ok(`${limits.join(', ')} a minute`);
  return warning(
    'no rate-limit headers',
    'Jobs cannot learn the limits, and stay at 16 calls in flight. Set --concurrency or --requests-per-minute.',
  );
}

async function structuredOutput(trial: Trial): Promise<Verdict> {
  const prompt = 'Extract the fields from the record: {{ text }}';
  const { judged } = await trial.ask({ ...trial.brief, text: '', rules: [], prompt, schema: SCHEMA });
  if ('output' in judged) return ok('a schema was accepted, and the answer fits it');
  return warning(
    judged.error,
    'Schemas, --labels and --pack rest on the model following instructions. Every answer is still checked.',
  );
}

async function caching(trial: Trial): Promise<Verdict> {
  const padded = (copies: number): Brief => ({
    ...trial.brief,
    text: FILLER.repeat(copies) + trial.brief.text,
  });
  const brief = padded(isCacheable(windowOf(padded(COPIES.usual))) ? COPIES.usual : COPIES.most);
  await trial.ask(brief);
  const { reply, judged } = await trial.ask(brief);
  if (reply.kind === 'completion' && reply.usage.cacheRead > 0)
    return ok(`a repeated brief read ${count(reply.usage.cacheRead)} tokens from the cache`);
  const found = 'error' in judged ? judged.error : 'a repeated brief was not read from the cache';
  return warning(found, 'A long brief may be paid for in full with every record; --pack shares it.');
}

async function streaming(trial: Trial): Promise<Verdict> {
  const { judged } = await trial.ask(trial.brief, MOST_UNSTREAMED_TOKENS + 1);
  if ('output' in judged) return ok('a streamed reply arrived whole');
  const most = count(MOST_UNSTREAMED_TOKENS);
  return warning(
    judged.error,
    `Keep --max-tokens at ${most} or less, also with --effort; longer replies are streamed.`,
  );
}

async function route(consequence: string, check: () => Promise<Verdict>): Promise<Verdict> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    return warning(error.isAbsent ? 'the server has no such route' : error.message, consequence);
  }
}

function modelsRoute({ provider, brief }: Trial): Promise<Verdict> {
  const shape = z.object({ id: z.string(), max_input_tokens: z.number().nullish() });
  return route(
    "The model's context window is unknown. Make sure that --window-tokens is within it.",
    async () => {
      const path = `/v1/models/${encodeURIComponent(brief.model)}`;
      const { id, max_input_tokens: tokens } = await provider.request('get', path, shape);
      return ok(tokens ? `${id} takes ${count(tokens)} tokens` : `${id} is listed`);
    },
  );
}

function tokenCounting({ provider, brief }: Trial): Promise<Verdict> {
  return route("Estimates cannot be compared with the server's own count. Jobs run without it.", async () => {
    const window = windowOf(brief);
    const request = fillFrame(
      window.frame,
      window.blocks.map((block) => block.text),
    );
    const body = { ...(request as object), max_tokens: undefined };
    const shape = z.object({ input_tokens: z.number() });
    const counted = await provider.request('post', '/v1/messages/count_tokens', shape, { body });
    const estimated = bytesOf(window) / BYTES_PER_TOKEN;
    return ok(`${count(counted.input_tokens)} tokens in a request estimated at ${count(estimated)}`);
  });
}

/** Only lists. One that was created could outlive this command, since cancelling takes its time and can fail. */
function batchRoutes({ provider }: Trial): Promise<Verdict> {
  return route('--mode batch will not work.', async () => {
    await provider.checkAccess();
    return ok('the key may list them; none was created');
  });
}
