import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { installed } from '../../core/environment/installation.js';
import { historyFromText } from './formats/history.js';
import { releases } from './releases.js';

Runtime.install({ logger: new DefaultLogger('ERROR') });

test.for(releases())('every workflow that $version may have left running replays', async (release) => {
  const names = release.list('histories');
  const results = Worker.runReplayHistories(
    { workflowBundle: { codePath: installed('dist/workflows/bundle.js') } },
    names.map((name) => historyFromText(release.read(`histories/${name}`))),
  );
  const outcomes: string[] = [];
  for await (const { error } of results)
    outcomes.push(`${names[outcomes.length]}: ${error?.message ?? 'replays'}`);
  expect(outcomes, 'Put a change to a workflow behind patched(): see docs/upgrading.md').toEqual(
    names.map((name) => `${name}: replays`),
  );
});
