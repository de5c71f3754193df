import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { read, shell, write } from '../test/agent/script.js';
import { startSimulator } from '../test/simulator/index.js';
import { eachAgent, tickets } from '../test/steps/fleet-support.js';
import { withRig } from './rig.js';

const SIZES = [3, 30];
const AT_ONCE = 3;
const JOB = `steps:
  - name: fix
    agent:
      brief: "{{ text }}"
      branch: "{{ source }}/{{ id }}"
      checks: [{ run: "test -s parts/{{ id }}.txt" }]
`;

/** Seconds for each agent of a large fleet against a small one, on a clone of this repository. */
export async function fleetBenchmark(): Promise<void> {
  const model = await startSimulator();
  model.configure({
    script: eachAgent((n) => [
      [read('README.md')],
      [write(`parts/T${n}.txt`, `part ${n}\n`)],
      [shell(`echo ${n} >> README.md`)],
    ]),
  });
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'dummy-key' };
  await withRig(async (rig) => {
    execFileSync('git', ['clone', '-q', fileURLToPath(new URL('..', import.meta.url)), rig.path('ws')]);
    writeFileSync(rig.path('job.yaml'), JOB);
    async function run(name: string, size: number): Promise<number> {
      writeFileSync(
        rig.path(`${name}.jsonl`),
        tickets(size)
          .map((row) => `${JSON.stringify(row)}\n`)
          .join(''),
      );
      const flags = [
        '--job',
        rig.path('job.yaml'),
        '--out',
        rig.path(name),
        '--workspace',
        rig.path('ws'),
        '--concurrency',
        String(AT_ONCE),
      ];
      return (await rig.stint(['run', rig.path(`${name}.jsonl`), ...flags], { env })).seconds;
    }
    await run('warm-up', 1);
    const each: number[] = [];
    for (const size of SIZES) {
      const seconds = await run(`fleet-${size}`, size);
      each.push(seconds / size);
      console.log(
        `${size} agents, ${AT_ONCE} at once: ${seconds.toFixed(1)} s, ${(seconds / size).toFixed(2)} s each`,
      );
    }
    console.log(`${((each[1] ?? 0) / (each[0] ?? 1)).toFixed(2)} × the time for each agent`);
  }).finally(() => model.close());
}
