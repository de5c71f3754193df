import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { installed } from '../../../core/environment/installation.js';
import { folderToText } from '../formats/folder.js';
import { dumpRows } from '../formats/ledger.js';
import type { Manifest } from '../manifest.js';
import { isAgent } from '../model.js';
import { factsOfRun } from '../printed.js';
import { FINISHED, READINGS, UNFINISHED, WINDOWS } from './jobs.js';
import type { Recorder } from './recorder.js';

const FIXTURES = installed('test/upgrade/fixtures');

/** Plays every scenario. Returns a release's files by name. */
export async function record(recorder: Recorder): Promise<Map<string, string>> {
  const { model } = recorder;
  cpSync(`${FIXTURES}/job-files`, recorder.path('job-files'), { recursive: true });
  const byName = async <T>(names: string[], make: (name: string) => Promise<T>) =>
    Object.fromEntries(await Promise.all(names.map(async (name) => [name, await make(name)] as const)));

  console.log('Running the jobs that stay in the ledger');
  const finished = await Promise.all(FINISHED.map((scenario) => scenario(recorder)));
  const unfinished = await Promise.all(UNFINISHED.map((scenario) => scenario(recorder)));

  console.log('Reading them back');
  const manifest: Manifest = {
    jobs: [...finished, ...unfinished],
    batches: model.batches
      .filter(({ status }) => status !== 'ended')
      .map(({ id, entries }) => ({ id, entries })),
    readings: await byName(READINGS, (words) => factsOfRun(recorder, words)),
    windows: await byName(WINDOWS, async (words) => (await recorder.run(`window ${words} --request`)).stdout),
  };

  return new Map([
    ...(await freeze(recorder)),
    ['manifest.json', `${JSON.stringify(manifest, null, 2)}\n`],

    ['program.ts', readFileSync(`${FIXTURES}/program.ts`, 'utf8')],
    ...copies(`${FIXTURES}/job-files`, 'job-files'),
    ...copies(installed('db/migrations'), 'migrations'),
  ]);
}

/** The ledger, the disk and the provider's log at one instant, as a crash would leave them. */
async function freeze({ stint, sql, root, model }: Recorder): Promise<[string, string][]> {
  const [worker] = (await stint('up')).pids.workers;
  process.kill(worker, 'SIGSTOP');
  try {
    const isKept = (name: string) => !/^home(?!\/agents\/)/.test(name);
    // Of a request, the checker needs only to know whether it was the lone agent's.
    const calls = model.calls
      .filter(({ outcome }) => outcome === 'answered')
      .map((call) => {
        const { text, outcome, stopReason, content, usage } = call;
        const tools = isAgent(call) ? [] : undefined;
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
