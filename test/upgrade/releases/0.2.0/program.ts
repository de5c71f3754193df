// Uses what this release adds to the package. It is compiled against later releases, never run.
import {
  type AgentJob,
  type Answer,
  type BatchJob,
  type Evaluation,
  type FleetMember,
  type Hit,
  type JobStatus,
  type Json,
  type Result,
  type Shown,
  Stint,
} from 'stint';
import { runScripted, type Script, type ScriptedCall, type ScriptedRun, type ScriptedWindow } from 'stint/testing';
import { z } from 'zod';

/** Compiles if the value still fits the type. A field may be added, and a string may gain values. */
declare function is<T>(value: T): void;
declare const signal: AbortSignal;

const stint = new Stint();
const batch = { files: 'a.csv', out: 'o' };

await stint.submit({
  ...batch,
  provider: 'openai',
  labels: { late: 'It came late.', other: null },
  combine: 'join',
  retrieve: { query: 'q', passages: 3 },
  encoding: 'latin1',
  headerRows: 2,
  include: ['*.pdf'],
  perPage: true,
  query: 'select 1',
});
const job = await stint.submit({
  ...batch,
  until: 'report',
  workspace: 'w',
  steps: [
    { name: 'triage', labels: ['complaint', 'other'] },
    { name: 'found', where: { triage: 'complaint' }, schema: z.object({ problems: z.array(z.string()) }) },
    { name: 'theme', each: 'found.problems', labels: { discover: 12 } },
    { name: 'report', by: 'theme', cite: true },
    { name: 'fix', agent: { brief: 'b', branch: 'fix/{{ key }}', checks: 'none' } },
  ],
});
is<BatchJob<Json>>(job);
is<{ batch?: number; pack?: number } | undefined>((await stint.estimate(batch)).cheaper);

is<Result['status']>('skipped');
for await (const result of job.results({ step: 'theme', revision: 1, input: true })) {
  is<{ from?: number[]; item?: Json; key?: Json; count?: number; failed?: number }>(result);
  is<{ corrected?: boolean; earlierBrief?: boolean; retrieved?: number[][] }>(result);
  is<{ text: string; fields: Record<string, Json> } | undefined>(result.input);
}

const evaluation: Evaluation = await job.eval({ truth: ['category'], against: { job: 'o', revision: 1 }, step: 'theme', revision: 2 });
is<{ total: number; correct: number; warnings: string[] }>(evaluation);
await job.eval({ from: 'review.xlsx' });
is<{ records: number; pending: number; columns: string[] }>(
  await job.export({ out: 'o.xlsx', format: 'xlsx', status: ['ok'], label: ['late'], step: 'theme', revision: 1, signal }),
);
await job.export({ to: 'postgres://db/shop', table: 't' });
is<{ number: number; createdAt: string; model: string; total: number }[]>(await job.revisions());
await job.prune({ keep: 1, windows: true, estimate: true });
is<FleetMember[]>(await job.fleet());
await job.delete({ force: true });

const sample = await stint.sample(batch, 20);
is<[string, JobStatus, unknown[]]>([sample.id, sample.status, sample.records]);
is<Promise<unknown>[]>([sample.eval({ truth: ['category'] }), sample.export({ out: 's.csv' }), sample.delete()]);

const status = await job.status();
is<{ provider: string; skipped: number; steps: { name: string; state: string; done: number }[] | null }>(status);
is<JobStatus['kind']>('question');

const hits: Hit[] = await stint.search('words', { all: true, similar: true, step: 's', conversation: 'c', signal });
is<{ folder: string | null; matched: string }[]>(hits);
const shown: Shown = await stint.show('o', 4, { around: 2, step: 's' });
is<{ index: number; text: string }[]>(shown.records);
const answer: Answer = await stint.ask('Why?', { job: 'o', limit: 8, similar: true, model: 'm', signal });
is<{ answer: string | null; citations: unknown[]; passages: unknown[]; dollars: number | null }>(answer);

const plan = { workspace: 'w', brief: 'b', checks: 'none' } as const;
is<AgentJob>(await stint.submitAgent({ ...plan, provider: 'bedrock', branch: true, index: 'o', secrets: ['!.env'] }));
is<AgentJob>(await stint.submitAgent({ workspace: 'w', job: 'job.yaml', provider: 'vertex', branch: 'b' }));

const call: ScriptedCall = { tool: 'read', input: { path: 'a' } };
const script: Script = ({ turn }) => (turn < 2 ? [call] : 'Done.');
const run: ScriptedRun = await runScripted(plan, script);
is<[JobStatus, ScriptedWindow[]]>([run.status, run.windows]);
is<{ turn: number; text: string; results: unknown[]; tokens: number; isFirstOfStint: boolean; isLastOfStint: boolean; request: unknown }>(run.window(1));
