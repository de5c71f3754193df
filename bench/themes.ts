/** examples/themes.yaml against the same steps in DocETL: the first run, and another after one new record. */
import { readFileSync, writeFileSync } from 'node:fs';
import { installed } from '../core/environment/installation.js';
import { readInputs } from '../inputs/index.js';
import { THEMES } from '../test/simulator/themes.js';
import { CONCURRENCY, enter } from './contenders.js';
import { type Model, type Plan, withModel, withRig } from './rig.js';
import { writeWork } from './work.js';

/** A complaint with two problems, in the eyes of the simulated model. */
const NEW_TEXT = 'Parcel #100000# came late, and torn.';

export async function themesBenchmark({ input }: Plan): Promise<void> {
  const distinct = new Set<string>();
  for await (const { text } of readInputs([input]).records)
    if (text.trim() !== '') distinct.add(text.trim().toWellFormed());
  const texts = [...distinct];

  await withRig(async (rig) => {
    const work = rig.path('work.json');
    await writeWork(input, work);
    const { request } = JSON.parse(readFileSync(work, 'utf8'));
    const startDocetl = await enter('DocETL themes', rig, work);

    async function docetl(model: Model, all: string[]): Promise<number> {
      writeFileSync(work, JSON.stringify({ request, before: '', after: '', texts: all }));
      const { seconds, loading, answers } = await startDocetl(model).done;
      if (answers !== THEMES.length) throw new Error(`DocETL wrote ${answers} reports.`);
      console.log(`  DocETL took ${loading.toFixed(1)} s more to load`);
      return seconds;
    }
    async function stint(model: Model, all: string[]): Promise<number> {
      const rows = all.map((text, at) => `${JSON.stringify({ id: `m${all.length - at}`, text })}\n`);
      writeFileSync(rig.path('in.jsonl'), rows.join(''));
      const flags = [
        '--job',
        installed('examples/themes.yaml'),
        '--concurrency',
        CONCURRENCY,
        '--budget',
        '1000',
      ];
      return (await rig.stint(['run', rig.path('in.jsonl'), '--out', rig.path('out'), ...flags], model))
        .seconds;
    }

    for (const [name, run] of Object.entries({ DocETL: docetl, Stint: stint })) {
      await withModel({ latency: 200, themes: true }, async (model) => {
        const first = await run(model, texts);
        const { calls } = await model.stats();
        const again = await run(model, [NEW_TEXT, ...texts]);
        const more = (await model.stats()).calls - calls;
        console.log(
          `${name}, ${texts.length} records: ${calls} calls in ${first.toFixed(1)} s; with one more, ${more} in ${again.toFixed(1)} s`,
        );
      });
    }
  });
}
