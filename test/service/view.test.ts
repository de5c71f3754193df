import { expect, test } from 'vitest';
import { viewOf } from '../../core/dashboard/view.js';
import { workflowIdFor } from '../../core/temporal/queues.js';
import type { CheckpointReport, JobStatus } from '../../schema/jobs/status.js';

const RUNNING = {
  ...{ id: 'abc', kind: 'batch', state: 'running', reason: null, settled: false, model: 'm', agent: null },
  ...{
    total: 8000,
    done: 2000,
    ok: 2000,
    duplicate: 0,
    empty: 0,
    skipped: 0,
    failed: 0,
    rate: 50,
    secondsLeft: 120,
  },
  ...{ shipments: [] as unknown[], pass: null, groups: null, steps: null, throttle: null, checkpoint: null },
  ...{ budget: null, spend: { dollars: 1.5, calls: 2000 } },
} as JobStatus;

const view = (change: Partial<JobStatus>) =>
  viewOf({ ...RUNNING, ...change }, ['StintAttention'], new Date());
const because = (code: string) => ({ code, message: 'PRIVATE', remedy: 'PRIVATE' });

test('a running job shows its bar, rate, time left and spend', () => {
  expect(view({}).details).toMatch(/ █{10}░{30}\n +2,000\/8,000 records \(25%\), 50\/s, 2m left.*\$1\.50/s);
});

test.each([
  ['waiting', 'outage', false],
  ['waiting', 'step-failed', true],
  ['paused', 'bad-key', true],
  ['paused', 'stragglers', true],
  ['paused', 'a-code-of-a-later-release', true],
] as const)('a job %s for %s keeps the message to itself', (state, code, needsPerson) => {
  const shown = view({ state, reason: because(code) });
  expect(shown.attributes).toEqual({ StintAttention: needsPerson });
  expect(JSON.stringify(shown)).not.toContain('PRIVATE');
});

test("a halt gives the place of a discrepancy, but no text and no source's name", () => {
  const texts = { claimed: 'PRIVATE', found: 'PRIVATE' };
  const discrepancies = [
    { file: 'summaries/PRIVATE.md', record: 7, problem: 'line changed', ...texts },
    { file: 'ledger', record: null, problem: 'no match with the cursor of summaries/PRIVATE.md', ...texts },
  ];
  const report = {
    ok: false,
    trigger: 'resume',
    time: '2031-03-02T09:00:00Z',
    lastLine: 'PRIVATE',
    discrepancies,
  };
  const shown = view({
    state: 'halted',
    reason: because('discrepancy'),
    checkpoint: report as CheckpointReport,
  });
  expect(shown.details).toContain('a file in summaries/, record 7: line changed');
  expect(JSON.stringify(shown)).not.toContain('PRIVATE');
});

test.each([
  ['/data/Résumés (2026)', 'batch-resumes-2026-abc'],
  ['/data/out/abc', 'batch-abc'],
  ['/data/工单', 'batch-abc'],
])('the workflow of %s is %s', (out, workflowId) => {
  expect(workflowIdFor({ id: 'abc', kind: 'batch', out })).toBe(workflowId);
});

test('a job with steps shows how far each has got', () => {
  const counts = { total: 12, done: 5, ok: 5, duplicate: 0, empty: 0, skipped: 0, failed: 0, model: 'm' };
  const { details } = view({
    steps: [
      { ...counts, name: 'triage', state: 'running' },
      { ...counts, name: 'report', state: 'waiting', total: 0, done: 0, ok: 0 },
    ],
  });
  expect(details).toMatch(/triage +5\/12.*\n.*report not started/);
});
