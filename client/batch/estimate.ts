import { isDeepStrictEqual } from 'node:util';
import { AGENTS_AT_ONCE } from '../../core/agent/fleet.js';
import { limitsOf } from '../../core/jobs/limits.js';
import { BATCH_DISCOUNT, costOf } from '../../core/prices.js';
import { calibrationTokens } from '../../core/probe/grid.js';
import { stepOptions } from '../../core/steps/compile.js';
import { groupBrief, isCategorical } from '../../core/steps/index-preset.js';
import { frozenFor, labelsOf } from '../../core/steps/labels.js';
import { briefTokens, combineOf, SUMMARY_BRIEF } from '../../core/templates/brief.js';
import { sum } from '../../core/text/counts.js';
import { BYTES_PER_TOKEN } from '../../core/text/tokens.js';
import { readLabelSets } from '../../db/batch/label-sets.js';
import type { Revision } from '../../db/batch/passes.js';
import { isDone } from '../../db/batch/passes.js';
import { comparePasses } from '../../db/batch/records.js';
import type { Workload } from '../../db/batch/workload.js';
import { meanTokens, workloadOf } from '../../db/batch/workload.js';
import type { Db } from '../../db/postgres/query.js';
import { effortUsed, packSize, priceOf, providerOf } from '../../providers/index.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Step } from '../../schema/batch/steps.js';
import { type BatchEstimate, SUGGESTED_PACK } from '../../schema/batch/summaries.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import type { Options } from '../../schema/jobs/options.js';
import type { ProbePlan, Trial } from '../../schema/probe/plan.js';

/** What is left to buy. It leaves out retries and any saving from the prompt cache. */
export interface Estimate {
  calls: number;
  inputTokens: number;
  outputTokens: number;
  /** Null when the model's price is unknown. */
  dollars: number | null;
  /** Null in batch mode: the provider promises only that a shipment ends within 24 hours. */
  seconds: number | null;
  /** In a job with steps: what had to be assumed, because it depends on answers that are not in yet. */
  unknown?: string;
  /** What it would cost in other ways, where that is much less. */
  cheaper?: BatchEstimate['cheaper'];
}

/** Tokens in an answer, until the ledger has some to measure. */
const ANSWER_TOKENS = { label: 10, summary: 40, group: 80, other: 250 };
const ASSUMED_GROUPS = 10;
const THINKING_TOKENS = { none: 0, low: 200, medium: 800, high: 2000 };

const SECONDS_TO_FIRST_TOKEN = 1;
const TOKENS_A_SECOND = 100;
const BUILTIN_RECORDS_A_SECOND = 2000;

/** `before` is the revision whose answers can be expected to serve again. A sample never uses batch mode. */
export async function estimateJob(
  db: Db,
  revision: Revision,
  before: Revision | undefined,
  options: Options,
  isSample: boolean,
): Promise<Estimate> {
  const { plan, records, passes } = revision;
  const work: PassWork[] = [];
  const labelSets = await readLabelSets(db, revision.jobId);
  const guessed: string[] = [];
  // How many rows are expected to need a call, and their size.
  let [changed, rows] = [0, records.total];
  const rowTokens = (await meanTokens(db, records.id)) || ANSWER_TOKENS.summary;
  for (const [at, step] of (plan ?? revision.steps.slice(0, 1)).entries()) {
    const own = { ...stepOptions(options, step.name), ...(isSample && { mode: 'realtime' as const }) };
    const pass = passes[at];
    const earlier = before?.passes.find(({ name }) => name === step.name && name !== null);
    const frozen = step.discover === undefined ? undefined : frozenFor(step, labelSets.get(step.name ?? ''));
    const isSame =
      earlier !== undefined &&
      isDone(earlier) &&
      isDeepStrictEqual(earlier.brief, { ...earlier.brief, ...(frozen && labelsOf(frozen.labels)) }) &&
      isDeepStrictEqual(before?.steps[earlier.step], JSON.parse(JSON.stringify(step)));
    const room = limitsOf(own).windowTokens - briefTokens(step.brief);
    if (pass !== undefined) {
      const workload = await workloadOf(db, pass.id, room);
      work.push({ brief: step.brief, options: own, workload, room });
      changed = step.isInput ? await changedRecords(db, revision, before) : workload.records;
      rows = pass.total - (step.isInput ? 0 : pass.skipped);
    } else if (step.name !== null) {
      changed = isSame ? changed : Math.max(changed, earlier?.total ?? rows);
      const workload = guessWorkload(
        step,
        isSame ? changed : Math.max(changed, step.by ? rows : 0),
        rowTokens,
        room,
      );
      work.push({ brief: step.brief, options: own, workload, room });
      if (workload.records > 0) guessed.push(step.name);
      if (step.by !== undefined) [changed, rows] = [workload.records, ASSUMED_GROUPS];
    }
  }
  const parts = work.map(estimatePass);
  const isUnpriced = work.some(({ brief }, at) => isUnpricedHosted(brief, options) && parts[at]?.calls);
  const total = (pick: (part: Estimate) => number | null): number => sum(parts, (part) => pick(part) ?? 0);
  const unknown = `The rows of ${new Intl.ListFormat('en-GB').format(guessed)} depend on answers that are not in yet. This assumes one for each row before, and ${ASSUMED_GROUPS} groups for \`by\`.`;
  const assumed = [
    ...(guessed.length > 0 ? [unknown] : []),
    ...(plan?.some(({ brief }) => brief.agent)
      ? [`An agent takes as many turns as its task needs. This assumes ${AGENT.turns} each.`]
      : []),
  ];
  const dollars =
    isUnpriced || parts.every((part) => part.dollars === null) ? null : total((part) => part.dollars);
  const cheaper = dollars === null || isSample ? undefined : cheaperWays(work, dollars);
  return {
    calls: total(({ calls }) => calls),
    inputTokens: total(({ inputTokens }) => inputTokens),
    outputTokens: total(({ outputTokens }) => outputTokens),
    dollars,
    ...(cheaper && { cheaper }),
    seconds: parts.some(({ seconds }) => seconds === null) ? null : total(({ seconds }) => seconds),
    ...(assumed.length > 0 && { unknown: assumed.join(' ') }),
  };
}

/** A local server has no price because it is free. A hosted model that is not in the table is not. */
export function isUnpricedHosted(brief: Brief, { prices }: Options): boolean {
  return providerOf(brief).isHosted(brief.endpoint) && priceOf({ ...brief, prices }, brief.model) === null;
}

async function changedRecords(db: Db, { records }: Revision, before: Revision | undefined): Promise<number> {
  if (before === undefined) return records.total;
  return sum(Object.values(await comparePasses(db, before.records, records)), Number);
}

/** For a step whose rows are not known yet: so many rows, or the groups of so many members. */
function guessWorkload({ by }: Step, rows: number, rowTokens: number, room: number): Workload {
  const records = by === undefined ? rows : Math.min(rows, by === 'all' ? 1 : ASSUMED_GROUPS);
  const tokens = rows * rowTokens;
  const long =
    tokens > records * room
      ? { pieces: Math.ceil((2 * tokens) / room), longRecords: records, longTokens: tokens }
      : {};
  return {
    records,
    tokens,
    pieces: 0,
    longRecords: 0,
    longTokens: 0,
    groups: 0,
    members: 0,
    meanAnswerBytes: null,
    ...long,
  };
}

/** What a turn adds to the window and reads from the cache, for a small task. */
const AGENT = {
  turns: 20,
  seconds: 10,
  turn: { input: 0, cacheWrite: 2500, cacheRead: 25_000, output: 600 },
};

function estimateAgents(brief: Brief, options: Options, rows: number): Estimate {
  const { turns, seconds, turn } = AGENT;
  const calls = rows * turns;
  const price = priceOf({ ...options, ...brief }, brief.model);
  return {
    calls,
    inputTokens: calls * (turn.cacheWrite + turn.cacheRead),
    outputTokens: calls * turn.output,
    dollars: price && calls * costOf(price, turn),
    seconds: Math.ceil(rows / (options.concurrency ?? AGENTS_AT_ONCE)) * turns * seconds,
  };
}

interface PassWork {
  brief: Brief;
  options: Options;
  workload: Workload;
  room: number;
}

/** The cost with each of the options that the job does not use yet, if that saves a tenth and at least a cent. */
function cheaperWays(work: PassWork[], dollars: number): Estimate['cheaper'] {
  function costWith(change: (pass: PassWork) => Options): number | undefined {
    const cost = sum(
      work,
      (pass) => estimatePass({ ...pass, options: { ...pass.options, ...change(pass) } }).dollars ?? 0,
    );
    return dollars - cost >= Math.max(0.01, dollars / 10) ? cost : undefined;
  }
  const batch = work.every(({ brief }) => providerOf(brief).hasBatches)
    ? costWith(() => ({ mode: 'batch' }))
    : undefined;
  const pack = costWith(({ options }) => ({ pack: options.pack ?? SUGGESTED_PACK }));
  return (batch ?? pack) === undefined ? undefined : { batch, pack };
}

function estimatePass({ brief, options, workload, room }: PassWork): Estimate {
  if (brief.agent !== undefined) return estimateAgents(brief, options, workload.records);
  const fixed = briefTokens(brief);
  const { pack } = limitsOf(options);
  const { records, tokens, longTokens, pieces, members, meanAnswerBytes } = workload;

  const groups = isCategorical(brief) ? 0 : workload.groups;
  const isJoined = combineOf(brief) === 'join';
  // A record that is split has an answer for each piece and, unless those are joined, one for the whole.
  const added = pieces - (isJoined ? workload.longRecords : 0);
  const assumed = assumedAnswer(brief, tokens / (records + added || 1));
  const answer = Math.min(
    meanAnswerBytes === null ? assumed : meanAnswerBytes / BYTES_PER_TOKEN,
    options.maxTokens ?? Number.POSITIVE_INFINITY,
  );
  const answers = isJoined && meanAnswerBytes !== null ? records : records + added;
  const recordCalls =
    Math.max(
      Math.ceil(records / packSize(brief, pack)),
      Math.min(records, Math.ceil((tokens - longTokens) / room)),
    ) + added;
  const calls = recordCalls + groups;
  const input =
    tokens +
    recordCalls * fixed +
    ((isJoined ? 0 : pieces) + (groups && members)) * answer +
    groups * briefTokens(groupBrief(brief));
  const output = answers * answer + groups * ANSWER_TOKENS.group + calls * THINKING_TOKENS[effortUsed(brief)];

  const price = priceOf(options, brief.model);
  const mean = { input: input / (calls || 1), output: output / (calls || 1), cacheRead: 0, cacheWrite: 0 };
  const work = { calls, inputTokens: Math.round(input), outputTokens: Math.round(output) };
  const dollars = price && calls * costOf(price, mean);
  if (options.mode !== 'batch')
    return { ...work, dollars, seconds: Math.ceil(secondsFor(work, brief, options)) };

  // Records that must be split are answered in real time.
  const split = { input: longTokens + pieces * fixed, output: pieces * answer };
  const each = { ...mean, input: split.input / (pieces || 1), output: split.output / (pieces || 1) };
  const undiscounted = price === null ? 0 : pieces * costOf(price, each);
  return {
    ...work,
    dollars: dollars && BATCH_DISCOUNT * (dollars - undiscounted) + undiscounted,
    seconds: null,
  };
}

/** For a probe's pending trials and, unless it has begun, the two calls that gauge the model. */
export function estimateTrials(
  brief: Brief & { probe: ProbePlan },
  trials: Trial[],
  options: Options,
  hasBegun: boolean,
): Estimate {
  const inputs = [
    ...(hasBegun ? [] : [0, calibrationTokens(brief.probe)]),
    ...trials.map(({ length }) => length),
  ];
  const output = ANSWER_TOKENS.label + THINKING_TOKENS[effortUsed(brief)];
  const sum = (each: (input: number) => number): number =>
    inputs.reduce((total, input) => total + each(input), 0);
  const work = { calls: inputs.length, inputTokens: sum((input) => input), outputTokens: sum(() => output) };
  const price = priceOf(options, brief.model);
  const dollars = price && sum((input) => costOf(price, { input, output, cacheRead: 0, cacheWrite: 0 }));
  return { ...work, dollars, seconds: Math.ceil(secondsFor(work, brief, options)) };
}

/** Free text with no bound may be a translation or a rewrite, which is as long as its record. */
function assumedAnswer(brief: Brief, recordTokens: number): number {
  if (brief.labels !== null) return ANSWER_TOKENS.label;
  if (brief.prompt === SUMMARY_BRIEF.prompt) return ANSWER_TOKENS.summary;
  const isUnbounded = brief.schema === null && combineOf(brief) === 'join';
  return Math.max(ANSWER_TOKENS.other, isUnbounded ? recordTokens : 0);
}

/** The slowest of the things that can hold a job back. */
function secondsFor(work: Omit<Estimate, 'dollars' | 'seconds'>, brief: Brief, options: Options): number {
  if (brief.endpoint === BUILTIN_ENDPOINT) return work.calls / BUILTIN_RECORDS_A_SECOND;
  const { isHosted, startingLimits } = providerOf(brief);
  const assumed = isHosted(brief.endpoint) ? startingLimits : undefined;
  const rates = { ...assumed, ...options };
  const inFlight = assumed ? (options.concurrency ?? work.calls) : limitsOf(options).concurrency;
  const calling = work.calls * SECONDS_TO_FIRST_TOKEN + work.outputTokens / TOKENS_A_SECOND;
  const at = (amount: number, perMinute = Number.POSITIVE_INFINITY): number => (60 * amount) / perMinute;
  return Math.max(
    calling / Math.max(1, Math.min(inFlight, work.calls)),
    at(work.calls, rates.requestsPerMinute),
    at(work.inputTokens, rates.inputTokensPerMinute),
    at(work.outputTokens, rates.outputTokensPerMinute),
  );
}
