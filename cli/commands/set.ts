import { isDeepStrictEqual } from 'node:util';
import { setLimits } from '../../client/jobs/limits.js';
import { status } from '../../client/jobs/watch.js';
import { agentLimitsOf } from '../../core/agent/limits.js';
import { isLimitOf } from '../../core/jobs/kinds.js';
import { limitsOf } from '../../core/jobs/limits.js';
import { PRICES_DATE } from '../../core/prices.js';
import { dollarText } from '../../core/text/money.js';
import { priceOf } from '../../providers/index.js';
import type { Options } from '../../schema/jobs/options.js';
import type { JobStatus } from '../../schema/jobs/status.js';
import { NONE } from '../declare/flags.js';
import { EXIT } from '../exit.js';
import { type Flags, note, plain, result, warn } from '../output.js';
import { withJob } from '../services.js';
import { agentLimitRows } from '../view/agent.js';
import { jobName } from '../view/status.js';
import { columns, count, indent } from '../view/text.js';

export function set(name: string, { json, ...given }: Flags & Record<string, unknown>): Promise<number> {
  const changes = Object.entries(given).map(([limit, value]) => [limit, value === NONE ? null : value]);
  return withJob(name, 'offer', async ({ session }, jobId) => {
    const options = await setLimits(session, jobId, Object.fromEntries(changes));
    const job = await status(session, jobId);
    const { timeout, maxTokens, windowTokens, pack, attempts } = limitsOf(options);
    const limits = {
      ...(job.agent !== null
        ? agentLimitsOf(options)
        : {
            concurrency: options.concurrency ?? null,
            mode: job.mode,
            pack,
            attempts,
            fallbackModel: options.fallbackModel ?? null,
          }),
      maxTokens,
      timeout,
      windowTokens,
      budget: job.budget,
      requestsPerMinute: options.requestsPerMinute ?? null,
      inputTokensPerMinute: options.inputTokensPerMinute ?? null,
      outputTokensPerMinute: options.outputTokensPerMinute ?? null,
      prices: options.prices ?? null,
    };
    const own = Object.entries(limits).filter(([limit]) => isLimitOf(job.kind, limit));
    result({ json }, { id: job.id, state: job.state, ...Object.fromEntries(own) }, limitsText(job, options));
    if (
      typeof given.budget === 'number' &&
      job.state !== 'complete' &&
      given.budget <= (job.spend.dollars ?? 0)
    )
      warn('The job has already spent that much, so it will make no more calls.');
    if (changes.length > 0 && (job.state === 'paused' || job.state === 'failed'))
      note(
        `The job is still ${job.state === 'paused' ? 'paused' : 'stopped'}. To go on: stint resume ${jobName(job)}`,
      );
    return EXIT.ok;
  });
}

function limitsText(job: JobStatus, options: Options): string {
  const { concurrency } = options;
  const { timeout, maxTokens, windowTokens, pack, attempts } = limitsOf(options);
  const ceiling = (value: number | undefined): string => (value === undefined ? NONE : count(value));
  const spent = job.spend.dollars === null ? '' : ` (${dollarText(job.spend.dollars)} spent)`;
  const price = priceOf(options, job.model);
  const source = isDeepStrictEqual(price, priceOf({ ...options, prices: {} }, job.model))
    ? `listed on ${PRICES_DATE}`
    : 'as given';
  const priceText =
    price && `${dollarText(price.input)} in, ${dollarText(price.output)} out a million tokens, ${source}`;
  const batchRows = [
    ['--concurrency', concurrency === undefined ? `automatic (now ${job.concurrency})` : count(concurrency)],
    ['--mode', job.mode],
    ['--pack', count(pack)],
    ['--attempts', count(attempts)],
    ['--fallback-model', plain(options.fallbackModel ?? NONE)],
  ];
  const rows = [
    ...(job.agent !== null ? agentLimitRows(options) : batchRows),
    ['--max-tokens', count(maxTokens)],
    ['--timeout', `${timeout} s`],
    ['--window-tokens', count(windowTokens)],
    ['--budget', `${job.budget === null ? NONE : dollarText(job.budget)}${spent}`],
    ['--requests-per-minute', ceiling(options.requestsPerMinute)],
    ['--input-tokens-per-minute', ceiling(options.inputTokensPerMinute)],
    ['--output-tokens-per-minute', ceiling(options.outputTokensPerMinute)],
    ['--prices', plain(`${job.model}: ${priceText ?? 'unknown'}`)],
  ];
  const own = rows.filter(([flag = '']) =>
    isLimitOf(
      job.kind,
      flag.slice(2).replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
    ),
  );
  return `Limits of job ${job.id}\n${indent(columns(own))}`;
}
