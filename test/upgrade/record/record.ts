import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { installed } from '../../../core/environment/installation.js';
import { folderToText } from '../formats/folder.js';
import { dumpRows } from '../formats/ledger.js';
import type { Manifest } from '../manifest.js';
import { surface } from '../surface/index.js';
import { factsOfRun } from '../surface/printed.js';
import { cancelledBatch, troubledAgent, troubledBatch } from './eventful.js';
import { FINISHED, READINGS, UNFINISHED, WINDOWS } from './lasting.js';
import type { Studio } from './studio.js';

const FIXTURES = installed('test/upgrade/fixtures');

/** Plays every scene. Returns a release's files by name. */
export async function record(studio: Studio): Promise<Map<string, string>> {
  const { model } = studio;
  cpSync(`${FIXTURES}/job-files`, studio.path('job-files'), { recursive: true });
  const byName = async <T>(names: string[], make: (name: string) => Promise<T>) =>
    Object.fromEntries(await Promise.all(names.map(async (name) => [name, await make(name)] as const)));

  console.log('Running jobs for their histories');
  // Alone, since it kills the worker.
  await troubledBatch(studio);
  await Promise.all([troubledAgent(studio), cancelledBatch(studio)]);
  model.reset();
  console.log('Running the jobs that stay in the ledger');
  const finished = await Promise.all(FINISHED.map((scene) => scene(studio)));
  const unfinished = await Promise.all(UNFINISHED.map((scene) => scene(studio)));
  for (const { id, kind, folder } of unfinished) {
    const { workflowId } = await studio.statusOf(id);
    await studio.keep(kind === 'batch' ? `batch-${folder}` : kind, workflowId);
  }
  console.log('Reading them back');
  const manifest: Manifest = {
    jobs: [...finished, ...unfinished],
    batches: model.batches
      .filter(({ status }) => status !== 'ended')
      .map(({ id, entries }) => ({ id, entries })),
    readings: await byName(READINGS, (words) => factsOfRun(studio, words)),
    windows: await byName(WINDOWS, async (words) => (await studio.run(`window ${words} --request`)).stdout),
  };

  return new Map([
    ...(await standStill(studio)),
    ['manifest.json', `${JSON.stringify(manifest, null, 2)}\n`],
    ['surface.txt', `${(await surface()).join('\n')}\n`],
    ['program.ts', readFileSync(`${FIXTURES}/program.ts`, 'utf8')],
    ...copies(`${FIXTURES}/job-files`, 'job-files'),
    ...copies(installed('db/migrations'), 'migrations'),
    ...[...studio.histories].map(([name, text]) => [`histories/${name}.jsonl`, text] as const),
  ]);
}

/** The ledger, the disk and the provider's log at one instant, as a crash would leave them. */
async function standStill({ stint, sql, root, model }: Studio): Promise<[string, string][]> {
  const [worker] = (await stint('up')).pids.workers;
  process.kill(worker, 'SIGSTOP');
  try {
    const isKept = (name: string) => !/^(troubled|cancelled|home(?!\/agents\/))/.test(name);
    // Of a request, the checker needs only to know whether it had tools.
    const calls = model.calls
      .filter(({ outcome }) => outcome === 'answered')
      .map(({ text, outcome, stopReason, content, usage, request }) => {
        const tools = request.tools && [];
        return `${JSON.stringify({ text, outcome, stopReason, content, usage, request: { tools } })}\n`;
      });
    return [
      ['ledger.sql', await dumpRows(sql)],
      ['files.yaml', folderToText(root, isKept)],
      ['calls.jsonl', calls.join('')],
    ];
  } finally {
    process.kill(worker, 'SIGKILL');
  }
}

function copies(from: string, to: string): [string, string][] {
  return readdirSync(from, { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name }) => [`${to}/${name}`, readFileSync(`${from}/${name}`, 'utf8')]);
}
