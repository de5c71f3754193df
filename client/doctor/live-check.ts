/** Tries what jobs rely on against a real endpoint, with the requests that jobs make and the code that reads them. */

import { requestsOf } from '../../core/agent/reply.js';
import { compileChecker } from '../../core/answers/checker.js';
import type { Judged } from '../../core/answers/json-schema.js';
import { finishedText, usageOf } from '../../core/answers/stop-reasons.js';
import type { Env } from '../../core/environment/settings.js';
import { usageError } from '../../core/errors.js';
import { limitsOf } from '../../core/jobs/limits.js';
import { costOf } from '../../core/prices.js';
import { compilePrompt } from '../../core/templates/template.js';
import { count, sum } from '../../core/text/counts.js';
import { recordPrompt, userMessage } from '../../core/windows/batch.js';
import { isCacheable, MOST_UNSTREAMED_TOKENS } from '../../core/windows/size.js';
import { noKeyError, requireAccess } from '../../providers/access.js';
import { ProviderError } from '../../providers/errors.js';
import { encode, priceOf, providerOf } from '../../providers/index.js';
import type { Connection, LiveCheck } from '../../providers/provider.js';
import { briefOf } from '../../providers/terms.js';
import type { Brief } from '../../schema/batch/brief.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { ResultPart, ToolSpec } from '../../schema/calls/prompt.js';
import { RESOURCE_NAMES, RESOURCES } from '../../schema/calls/rates.js';
import type { Completion, Reply } from '../../schema/calls/reply.js';
import type { Window } from '../../schema/calls/window.js';
import type { Finding, Verdict } from '../../schema/finding.js';
import type { Options } from '../../schema/jobs/options.js';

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
/** Copies of the filler: enough to reach most models' minimum cacheable length, and the highest minimum. */
const COPIES = { usual: 100, most: 350 };
const DEFAULTS = limitsOf({});

const TOOL: ToolSpec = {
  name: 'find_parcel',
  description: 'Says at which depot a parcel is.',
  input_schema: { type: 'object', properties: { parcel: { type: 'integer' } }, required: ['parcel'] },
};

/** Calls the caller's own endpoint with the caller's own key. It makes seven short calls at most. */
export async function checkLive(env: Env, options: Options): Promise<LiveReport> {
  const access = requireAccess(env, options.provider);
  const provider = providerOf(access);
  const brief = briefOf({ ...options, endpoint: access.endpoint });
  if (brief.endpoint === BUILTIN_ENDPOINT)
    throw usageError(
      'bad-usage',
      'The extractive model is built in, so there is no endpoint to check.',
      'Name another model with --model.',
    );
  if (access.credentials === null && provider.isHosted(access.endpoint)) throw noKeyError(access, 'probe');
  const connection = await provider.connect(access);
  const trial = new Trial(brief, connection);
  const first = await trial.ask(brief);
  const findings = [{ name: 'Messages', ...plainCall(brief, first) }];
  if (first.reply.kind === 'completion') {
    const routes = Object.entries({
      ...connection.liveChecks?.(windowOf(brief)),
      ...batchCheck(brief, connection),
    });
    const checks: Record<string, () => Promise<Verdict> | Verdict> = {
      'Rate limits': () => rateLimits(first.reply),
      'Structured output': () => structuredOutput(trial),
      Tools: () => toolLoop(trial),
      'Prompt caching': () => caching(trial),
      Streaming: () => streaming(trial),
      ...Object.fromEntries(routes.map(([name, check]) => [name, () => tryRoute(check)])),
    };
    for (const [name, check] of Object.entries(checks)) findings.push({ name, ...(await check()) });
  }
  const price = priceOf(brief, brief.model);
  const dollars = price && sum(trial.replies, (reply) => costOf(price, usageOf(reply)));
  return { findings, calls: trial.replies.length, dollars };
}

class Trial {
  readonly replies: Reply[] = [];
  readonly brief: Brief;
  readonly #connection: Connection;

  constructor(brief: Brief, connection: Connection) {
    this.brief = brief;
    this.#connection = connection;
  }

  async send(window: Window): Promise<Reply> {
    const reply = await this.#connection.send(window, DEFAULTS.timeout);
    this.replies.push(reply);
    return reply;
  }

  async ask(brief: Brief, maxTokens?: number): Promise<Asked> {
    const reply = await this.send(windowOf(brief, maxTokens));
    if (reply.kind !== 'completion') return { reply, judged: { error: errorOf(reply) } };
    const finished = finishedText(reply);
    const checker = await compileChecker(brief);
    return { reply, judged: 'text' in finished ? checker.read(finished.text, RECORD) : finished };
  }
}

function errorOf(reply: Exclude<Reply, Completion>): string {
  return reply.kind === 'blocked' ? reply.reason.message : reply.message;
}

function windowOf(brief: Brief, maxTokens = DEFAULTS.maxTokens): Window {
  const question = compilePrompt(brief.prompt).apply({ text: RECORD }, null);
  return encode(brief, recordPrompt(brief, question, { model: brief.model, maxTokens, enforceSchema: true }));
}

function plainCall(brief: Brief, { reply, judged }: Asked): Verdict {
  if ('output' in judged) return ok(`${brief.model} summarised a record`);
  const { urlVariable, credentialsName } = providerOf(brief);
  // There is no job to resume or run again here.
  const remedy =
    reply.kind === 'blocked' && reply.reason.code !== 'unknown-model' && reply.reason.code !== 'redirected'
      ? reply.reason.remedy.replace(/(, then|\. Then|, and) (resume|run) the job.*/, '.')
      : `Check ${urlVariable}, ${credentialsName} and --model, and try again.`;
  return { state: 'missing', found: judged.error, remedy };
}

/** A call of a tool, and then a reply that uses its result, as in an agent's stint. */
async function toolLoop(trial: Trial): Promise<Verdict> {
  const { brief } = trial;
  const failed = (why: string): Verdict =>
    warning(why, 'Agent jobs will not work with this model. Batches use no tools.');
  const effort = providerOf(brief).protocol.agentEffort(brief.model);
  const messages = [
    userMessage([{ origin: 'instruction', text: 'Use the tool to find parcel 4417, then name its depot.' }]),
  ];
  const turn = (): Promise<Reply> =>
    trial.send(
      encode(brief, { model: brief.model, maxTokens: DEFAULTS.maxTokens, effort, tools: [TOOL], messages }),
    );
  const first = await turn();
  if (first.kind !== 'completion') return failed(errorOf(first));
  const ids = requestsOf(first.content, first.stopReason).flatMap(({ id }) => id ?? []);
  if (ids.length === 0) return failed('the model did not call the tool that it was given');
  const parts = ids.map(
    (callId): ResultPart => ({ type: 'result', callId, text: 'It is at Carlisle.', failed: false }),
  );
  messages.push({ role: 'assistant', content: first.content }, { role: 'user', parts });
  const second = await turn();
  if (second.kind !== 'completion') return failed(errorOf(second));
  return /carlisle/i.test(second.text)
    ? ok('a tool was called, and its result was used')
    : failed("the reply did not use the tool's result");
}

async function tryRoute({ run, consequence }: LiveCheck): Promise<Verdict> {
  return run().catch((error: unknown) => {
    if (!(error instanceof ProviderError)) throw error;
    return warning(error.isAbsent ? 'the server has no such route' : error.message, consequence);
  });
}

/** Only lists batches. One that was created could outlive this command, since cancelling takes time and can fail. */
function batchCheck({ model }: Brief, { batches }: Connection): Record<string, LiveCheck> {
  if (batches === undefined) return {};
  const run = (): Promise<Verdict> =>
    batches(model)
      .checkAccess()
      .then(() => ok('the key may list them; none was created'));
  return { 'Message Batches': { run, consequence: '--mode batch will not work.' } };
}

interface Asked {
  reply: Reply;
  judged: Judged;
}

const ok = (found: string): Verdict => ({ state: 'ok', found });
const warning = (found: string, remedy: string): Verdict => ({ state: 'warning', found, remedy });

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
    'Schemas, --labels and --pack depend on the model following instructions. Every answer is still checked.',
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
