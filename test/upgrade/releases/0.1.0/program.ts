// Uses every export, method, option and field of the package. It is compiled against later releases, never run.
import {
  type AgentJob,
  type AgentOptions,
  type AnswerCheck,
  type BatchJob,
  type BatchOptions,
  defineCheck,
  defineTool,
  type Hit,
  type Hook,
  type JobStatus,
  type Json,
  type Result,
  Stint,
  StintError,
  type Tool,
  type Worker,
  type WorkspaceCheck,
} from 'stint';
import { z } from 'zod';

/** Compiles if the value still fits the type. A field may be added, and a string may gain values. */
declare function is<T>(value: T): void;
declare const signal: AbortSignal;

type Reason = { code: string; message: string; remedy: string };
type Counts = Record<'total' | 'done' | 'ok' | 'duplicate' | 'empty' | 'failed', number>;
type Report = {
  id: number;
  time: string;
  ok: boolean;
  verdict: string;
  trigger: string;
  turn?: number;
  cursor: number;
  total: number;
  lastLine: string | null;
  tornBytes: number;
  discrepancies: { file: string; record: number | null; problem: string; claimed: string; found: string }[];
};
type Status = Counts & {
  id: string;
  kind: string;
  workflowId: string;
  state: string;
  reason: Reason | null;
  settled: boolean;
  out: string;
  revision: number;
  model: string;
  endpoint: string;
  concurrency: number;
  throttle: object | null;
  mode: string;
  shipments: { id: string | null; state: string; requests: number; records: number; reserved: number; sentAt: string }[];
  spend: Record<'assumed' | 'calls' | 'unpricedCalls' | 'cacheHits', number> & {
    dollars: number | null;
    tokens: Record<'input' | 'cacheWrite' | 'cacheRead' | 'output', number>;
  };
  budget: number | null;
  cursor: number;
  groups: Counts | null;
  pass: (Counts & { kind: string }) | null;
  rate: number | null;
  secondsLeft: number | null;
  checkpoint: Report | null;
  createdAt: string;
  agent: {
    phase: { number: number; of: number; name: string } | null;
    item: { number: number; of: number } | null;
    stints: number;
    turns: number;
    turnLimit: number;
    minutes: number;
    next: string | null;
    summary: string | null;
    checks: { name: string; passed: boolean; text: string }[];
    held: { id: string; kind: string; tool: string; input: Json; why: string } | null;
    questions: { id: string; text: string; assumption: string | null }[];
    wakeAt: string | null;
  } | null;
};

is<Json>({ a: [1, 'b', true, null] });
is<JobStatus['state'][]>(['running', 'waiting', 'paused', 'halted', 'cancelled', 'complete', 'failed']);
is<JobStatus['kind'][]>(['batch', 'sample', 'agent', 'probe']);
is<Result['status'][]>(['ok', 'duplicate', 'empty', 'failed', 'invalid']);

new Stint();
const stint = new Stint({ env: process.env, log: (line) => is<string>(line) });
const schema = z.object({ n: z.string().transform(Number) });

const shared = {
  budget: 1,
  timeout: 60,
  maxTokens: 500,
  windowTokens: 8000,
  requestsPerMinute: 50,
  inputTokensPerMinute: 50_000,
  outputTokensPerMinute: 10_000,
  prices: { local: { input: 0, output: 0 } },
};
const batchLimits = {
  ...shared,
  concurrency: 4,
  pack: 2,
  mode: 'batch' as const,
  attempts: 2,
  fallbackModel: 'm',
  fresh: true,
};
const agentLimits = { ...shared, turns: 9, minutes: 9, stintTurns: 9, noteTokens: 900, idleStints: 9 };
// A spread is not checked for keys that have gone.
is<keyof NonNullable<Parameters<BatchJob['resume']>[0]>>('' as keyof typeof batchLimits);
is<keyof NonNullable<Parameters<AgentJob['resume']>[0]>>('' as keyof typeof agentLimits);
is<keyof BatchOptions>('' as keyof typeof batchLimits);

const batch: BatchOptions = {
  files: ['a.csv'],
  out: 'o',
  job: 'job.yaml',
  endpoint: 'http://127.0.0.1:8080',
  model: 'm',
  brief: 'b',
  prompt: 'p',
  rules: ['r'],
  checks: [{ field: 'f', notBlank: true, quoted: true, pattern: 'p', maxWords: 9 }, { use: 'c' }],
  effort: 'low',
  context: 1,
  groupBy: 'g',
  index: false,
  textField: 't',
  idField: 'i',
  sheet: 's',
  skipBad: true,
  perLine: true,
  tools: true,
  subagents: true,
  branches: true,
  notify: { run: 'cat' },
  hooks: ['h'],
  signal,
  ...batchLimits,
};
is<
  Record<'records' | 'answered' | 'calls' | 'inputTokens' | 'outputTokens', number> &
    Record<'dollars' | 'seconds', number | null>
>(await stint.estimate(batch));

declare const stream: AsyncIterable<string | object>;
is<BatchJob<string>>(await stint.submit({ records: stream, out: 'o' }));
is<BatchJob<'yes' | 'no'>>(await stint.submit({ files: 'a.csv', out: 'o', labels: ['yes', 'no'] }));
is<BatchJob<Json>>(await stint.submit({ files: 'a.csv', out: 'o', job: 'job.yaml' }));
is<BatchJob<{ n: number }>>(await stint.job('o', schema));
const typed = await stint.submit({ records: ['a', { text: 'b' }], out: 'o', schema });
typed.results();
for await (const result of typed.results({ from: 3, follow: false, signal })) {
  is<Result<{ n: number }>>(result);
  is<{ index: number; id: string | null; source: string; duplicateOf: number | null }>(result);
  if (result.status === 'ok' || result.status === 'duplicate') is<number>(result.output.n);
  if (result.status === 'failed' || result.status === 'invalid') is<string>(result.error);
}
is<number>(await typed.retry());
await typed.retry(batchLimits);
await typed.resume(batchLimits);
await typed.set({ budget: null, concurrency: 8 });

const plan: AgentOptions = {
  workspace: 'w',
  new: true,
  model: 'm',
  effort: 'high',
  brief: 'b',
  context: 'FACTS.md',
  rules: ['r', { text: 't', protect: 'p', deny: 'shell', approve: { tool: 'mail', outside: 'example.com' } }],
  tools: ['read', { use: 't' }],
  checks: [{ run: 'true' }, { exists: 'e' }, { filled: 'f' }, { copied: 'c', fields: ['id'] }, { use: 'c' }],
  phases: [{ name: 'n', brief: 'b', each: 'items.json' }],
  setup: 'true',
  mcp: { mail: { command: 'node', args: ['mail.js'] }, wiki: { url: 'https://example.com' } },
  sandbox: { network: true },
  snapshots: { ignore: ['dist/'] },
  questions: 'assume',
  limits: agentLimits,
  notify: { url: 'https://example.com' },
  hooks: ['h'],
};
is<AgentJob>(await stint.submitAgent({ workspace: 'w', job: 'job.yaml', model: 'm', limits: agentLimits }));
const agent = await stint.submitAgent(plan);
await agent.approve('t1.1');
await agent.deny('t1.1');
await agent.deny('t1.1', 'why');
await agent.tell('words');
await agent.resume(agentLimits);
await agent.set({ turns: null });

const job = await stint.job('o');
if (job.kind === 'batch') is<BatchJob<Json>>(job);
if (job.kind === 'agent') is<AgentJob>(job);
is<string>(job.id);
is<Status[]>([await job.status(), await job.wait(), await job.wait({ signal }), ...(await stint.list())]);
is<AsyncGenerator<JobStatus, void>[]>([job.watch(), job.watch({ signal })]);
is<Report>(await job.verify());
is<Promise<unknown>[]>([job.pause(), job.resume(), job.cancel(), job.repair()]);

is<Hit[]>(await stint.search('words'));
is<
  (Record<'kind' | 'job' | 'source' | 'status', string> &
    Record<'id' | 'conversation' | 'title' | 'role' | 'time', string | null> & {
      index: number;
      rank: number;
      summary: Json;
      highlights: Record<'title' | 'summary' | 'text', { text: string; match: boolean }[]>;
    })[]
>(await stint.search('words', { job: 'o', source: 's', role: 'user', since: '2030', until: '2031', limit: 5 }));

type InWorkspace = { workspace: string; item: Record<string, Json> | null; signal: AbortSignal };
const tool: Tool<{ n: number }> = defineTool({
  name: 't',
  description: 'd',
  input: schema,
  effect: 'idempotent',
  timeout: 5,
  run: (input, context) => is<[number, InWorkspace & { key: string }]>([input.n, context]),
});
is<Tool['effect'][]>(['read-only', 'idempotent', 'unsafe']);
const ofAnswers: AnswerCheck<{ n: number }> = defineCheck({
  name: 'a',
  schema,
  timeout: 5,
  answer: (output, { text, signal }) => (output.n > text.length && !signal.aborted ? 'Too many.' : undefined),
});
const ofWorkspaces: WorkspaceCheck = defineCheck({
  name: 'w',
  workspace: async (context) => is<InWorkspace>(context),
});
const hook: Hook = {
  name: 'h',
  timeout: 5,
  onResults: (results, context) =>
    is<[Result<Json>[], { job: string; revision: number; signal: AbortSignal }]>([results, context]),
  onStop: (status, { signal }) => is<[JobStatus, AbortSignal]>([status, signal]),
};
const worker: Worker = await stint.startWorker({
  tools: [tool, { name: 'u', description: 'd', input: schema, run: () => 'text' }],
  checks: [ofAnswers, ofWorkspaces, { name: 'only-a-name' }],
  hooks: [hook, { name: 'only-a-name' }],
});
is<Promise<void>[]>([worker.stop(), worker.stopped]);

await stint.close().catch((error: unknown) => {
  if (error instanceof StintError) is<Error & Reason & { kind: string }>(error);
});
is<StintError['kind'][]>(['usage', 'service']);
is<Error>(new StintError('usage', 'code', 'message', 'remedy', new Error('cause')));
