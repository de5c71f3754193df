/** One-line summaries of scientific abstracts, scored by ROUGE against those that people wrote. */
import { l as rougeL, n as rougeN } from 'js-rouge';
import { stem } from 'porter2';
import { EXTRACTIVE_MODEL } from '../../schema/calls/endpoint.js';
import { type Batch, runBatch } from './batch.js';
import { type Item, kept, type Lab, parseLines, readCorpus } from './lab.js';
import { mean } from './statistics.js';

const FOR_THE_MODEL = 40;
const PACK = 4;

export interface Abstract extends Item {
  source: string;
  summaries: string[];
}

/** A record that failed has none. */
type Summaries = (string | null)[];

const tokenizer = (text: string): string[] => (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).map(stem);
const METRICS: Record<string, (summary: string, reference: string) => number> = {
  'ROUGE-1': (summary, reference) => rougeN(summary, reference, { n: 1, tokenizer }),
  'ROUGE-2': (summary, reference) => rougeN(summary, reference, { n: 2, tokenizer }),
  'ROUGE-L': (summary, reference) => rougeL(summary, reference, { tokenizer, segmenter: (text) => [text] }),
};

export function readAbstracts(lab: Lab): Abstract[] {
  const all = parseLines<Abstract>(readCorpus(lab, 'reference-summaries.jsonl.gz'));
  return all.filter(({ source }) => source === 'scitldr');
}

export async function measureSummaries(lab: Lab): Promise<void> {
  const all = readAbstracts(lab);
  const some = all.slice(0, FOR_THE_MODEL);
  const batch = (name: string, abstracts: Abstract[], flags: string[], model = lab.model): Promise<Batch> =>
    kept(lab, name, () => runBatch({ ...lab, model }, abstracts, flags));
  const extractive = await batch('extractive', all, [], EXTRACTIVE_MODEL);
  const alone = await batch('alone', some, ['--max-tokens', '80']);
  const packed = await batch('packed', some, ['--max-tokens', '80', '--pack', String(PACK)]);

  report(all, { extractive });
  report(some, { extractive, 'default brief': alone, [`--pack ${PACK}`]: packed });
  console.log(`calls: ${alone.calls} alone, ${packed.calls} packed`);
}

function report(abstracts: Abstract[], batches: Record<string, Batch>): void {
  const sentences = new Intl.Segmenter('en', { granularity: 'sentence' });
  const baseline = abstracts.map(({ text }) => sentences.segment(text).containing(0)?.segment ?? null);
  const rows = { 'first sentence': row(abstracts, baseline, baseline) };
  const others = Object.entries(batches).map(([name, { results }]) => {
    const summaries = results.slice(0, abstracts.length).map(({ output }) => output);
    return [name, row(abstracts, summaries, baseline)];
  });
  console.log(`${abstracts.length} abstracts`);
  console.table({ ...rows, ...Object.fromEntries(others) });
}

function row(abstracts: Abstract[], summaries: Summaries, baseline: Summaries): object {
  const scores = (metric: string, of = summaries): number[] =>
    abstracts.map((abstract, at) => best(metric, of[at] ?? '', abstract));
  const [ours, theirs] = [scores('ROUGE-1'), scores('ROUGE-1', baseline)];
  return {
    ...Object.fromEntries(Object.keys(METRICS).map((metric) => [metric, mean(scores(metric))])),
    'ROUGE-1 less the baseline': mean(ours.map((score, at) => score - (theirs[at] ?? 0))),
    failed: summaries.filter((summary) => summary === null).length,
    'ROUGE-1 of the rest': mean(ours.filter((_, at) => summaries[at] !== null)),
    'over 25 words': summaries.filter((summary) => (summary?.match(/\S+/g)?.length ?? 0) > 25).length,
  };
}

/** F1 out of 100, against the reference that suits it best. */
export function best(metric: string, summary: string, { summaries }: Abstract): number {
  if (tokenizer(summary).length < 2) return 0;
  return 100 * Math.max(...summaries.map((reference) => METRICS[metric]?.(summary, reference) ?? 0));
}
