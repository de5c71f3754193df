/**
 * Stint's window against the prompt that a person would write, one call for each record and no second try.
 *
 * A summary scores its ROUGE-1, and a label 100 if it is right. A reply that Stint would reject scores 0, while the plain
 * prompt's is scored however it ends. Stint does worse on a task if the 95% interval of the paired difference is below 0.
 */
import type Anthropic from '@anthropic-ai/sdk';
import { compileChecker } from '../../core/answers/checker.js';
import { compilePrompt } from '../../core/templates/template.js';
import { recordPrompt } from '../../core/windows/batch.js';
import { requestOf } from '../../core/windows/frame.js';
import { encode } from '../../providers/index.js';
import { briefOf } from '../../providers/terms.js';
import type { Options } from '../../schema/jobs/options.js';
import { ask, type Item, kept, type Lab, parseLines, readCorpus } from './lab.js';
import { mean } from './statistics.js';
import { best, readAbstracts } from './summaries.js';

const ABSTRACTS = 40;
const MESSAGES_FOR_EACH_LABEL = 15;

/** A message's right label is that of the data set that it comes from. */
const LABEL_OF_SET = { casino: 'camping supplies', tm4: 'coffee order', mtragun: 'factual question' };
const LABELS = Object.values(LABEL_OF_SET);
const UNUSED_LABELS = `airline baggage, apartment viewing, bicycle repair, birthday greeting, cinema tickets,
  dental appointment, dog grooming, flower delivery, furniture assembly, gym membership, haircut booking, hotel check-in,
  laundry service, library renewal, lost umbrella, parking permit, piano lessons, plumbing emergency, shoe return,
  swimming lessons, taxi booking, wedding invitation`.split(/,\s+/);

interface Case {
  text: string;
  score(answer: string): number;
}

interface Task {
  name: string;
  cases: Case[];
  options: Options;
  maxTokens: number;
  plain(text: string): string;
}

export async function measureWindow(lab: Lab): Promise<void> {
  for (const task of [
    summaryTask(lab),
    labelTask(lab, LABELS),
    labelTask(lab, [...LABELS, ...UNUSED_LABELS].sort()),
  ]) {
    const scores = (answers: (string | null)[]): number[] =>
      task.cases.map(({ score }, at) => score(answers[at] ?? ''));
    const theirs = scores(await eachCase(lab, task, 'plain', (text) => askPlainly(lab, task, text)));
    const answers = await eachCase(lab, task, 'stint', (text) => askAsStint(lab, task, text));
    const ours = scores(answers);
    const difference = mean(ours.map((score, at) => score - (theirs[at] ?? 0)));
    const rejected = answers.filter((answer) => answer === null).length;
    console.log(
      `${task.name}, ${ours.length} records: plain ${mean(theirs)}, Stint ${mean(ours)}, difference ${difference}, ${rejected} rejected`,
    );
  }
}

function summaryTask(lab: Lab): Task {
  return {
    name: 'summaries',
    cases: readAbstracts(lab)
      .slice(0, ABSTRACTS)
      .map((abstract) => ({ text: abstract.text, score: (summary) => best('ROUGE-1', summary, abstract) })),
    options: {},
    maxTokens: 80,
    plain: (text) => `${text}\n\nSummarise the text above in one sentence of at most 25 words.`,
  };
}

function labelTask(lab: Lab, labels: string[]): Task {
  const messages = parseLines<Item>(readCorpus(lab, 'dialogues-18000.jsonl.gz'));
  const firstIn = (answer: string): string | undefined =>
    new RegExp(labels.join('|')).exec(answer.toLowerCase())?.[0];
  const cases = Object.entries(LABEL_OF_SET).flatMap(([set, right]) => {
    const openings = messages.filter(
      ({ id, text }) => id.startsWith(set) && id.endsWith(':0') && /^.{40,200}$/.test(text),
    );
    return [...new Set(openings.map(({ text }) => text))]
      .slice(0, MESSAGES_FOR_EACH_LABEL)
      .map((text) => ({ text, score: (answer: string) => (firstIn(answer) === right ? 100 : 0) }));
  });
  return {
    name: `${labels.length}-labels`,
    cases,
    options: { labels },
    maxTokens: 24,
    plain: (text) =>
      `Which of these labels fits the message: ${labels.join(', ')}?\n\nMessage: ${text}\n\nReply with the label alone.`,
  };
}

async function eachCase(
  lab: Lab,
  { name, cases }: Task,
  who: string,
  answer: (text: string) => Promise<string | null>,
): Promise<(string | null)[]> {
  const answers: (string | null)[] = [];
  for (const [at, { text }] of cases.entries())
    answers.push(await kept(lab, `window-${name}-${who}-${at}`, () => answer(text)));
  return answers;
}

async function askPlainly(lab: Lab, { plain, maxTokens }: Task, text: string): Promise<string> {
  return (await ask(lab, { messages: [{ role: 'user', content: plain(text) }], max_tokens: maxTokens })).text;
}

async function askAsStint(lab: Lab, { options, maxTokens }: Task, text: string): Promise<string | null> {
  const { endpoint, model } = lab;
  const brief = briefOf({ ...options, endpoint, model });
  const question = compilePrompt(brief.prompt).apply({ text }, null);
  const window = encode(brief, recordPrompt(brief, question, { model, maxTokens, enforceSchema: true }));
  const reply = await ask(lab, requestOf(window) as unknown as Anthropic.MessageCreateParamsNonStreaming);
  const judged = (await compileChecker(brief)).read(reply.text, text);
  return reply.isWhole && 'output' in judged ? String(judged.output) : null;
}
