/** Whether a rule is kept when it is stated only first, and when it is also restated last. */

import { SUMMARY_BRIEF } from '../../core/templates/brief.js';
import { compilePrompt } from '../../core/templates/template.js';
import { recordPrompt } from '../../core/windows/batch.js';
import { encode } from '../../providers/index.js';
import type { Brief } from '../../schema/batch/brief.js';
import type { Block } from '../../schema/calls/window.js';
import { ask, type Item, kept, type Lab, readCorpus, shortMessages } from './lab.js';
import { share, signTest } from './statistics.js';

const RECORDS = 20;

const RULES: Record<string, (reply: string) => boolean> = {
  'Begin the reply with "Topic:".': (reply) => /^\W*topic:/i.test(reply),
  'Use at most eight words.': (reply) => reply.split(/\s+/).length <= 8,
  'Write in capital letters only.': (reply) => /[A-Z]/.test(reply) && !/[a-z]/.test(reply),
  'Never use the words "I" or "you".': (reply) => !/\b(i|you)\b/i.test(reply),
};

/** Characters of prose between the rule's first statement and the record. */
const DISTANCES = [0, 6000];

interface Pair {
  rule: string;
  first: string;
  restated: string;
}

export async function measureRules(lab: Lab): Promise<void> {
  const records = shortMessages(lab, RECORDS);
  const rows = [];
  for (const distance of DISTANCES) {
    const prose = readCorpus(lab, 'prose.txt.gz').slice(0, distance);
    const pairs = await kept(lab, `rules-${distance}`, async () => {
      const asked: Pair[] = [];
      for (const rule of Object.keys(RULES))
        for (const record of records) asked.push(await askBothWays(lab, rule, prose, record));
      return asked;
    });
    for (const rule of Object.keys(RULES))
      rows.push({ distance, rule, ...score(pairs.filter((pair) => pair.rule === rule)) });
    rows.push({ distance, rule: 'all', ...score(pairs) });
  }
  console.table(rows);
}

/** Both windows are the product's own. They differ only in its last block. */
async function askBothWays(lab: Lab, rule: string, prose: string, { text }: Item): Promise<Pair> {
  const { endpoint, model } = lab;
  const plain = { layout: 1, effort: 'none', schema: null, labels: null } as const;
  const brief: Brief = { ...SUMMARY_BRIEF, ...plain, endpoint, model, rules: [rule], checks: [] };
  const question = compilePrompt(brief.prompt).apply({ text }, null);
  const { blocks, maxTokens } = encode(
    brief,
    recordPrompt(brief, question, { model, maxTokens: 40, enforceSchema: false }),
  );
  const start = blocks.findIndex(({ origin }) => origin === 'markup');
  const system = joined(blocks.slice(0, start)) + (prose && `\n\nBackground reading:\n${prose}`);
  const reply = async (user: Block[]): Promise<string> => {
    const messages = [{ role: 'user' as const, content: joined(user) }];
    return (await ask(lab, { system, messages, max_tokens: maxTokens })).text.trim();
  };
  return { rule, first: await reply(blocks.slice(start, -1)), restated: await reply(blocks.slice(start)) };
}

function joined(blocks: Block[]): string {
  return blocks.map(({ text }) => text).join('');
}

function score(pairs: Pair[]): Record<string, string | number> {
  const verdicts = pairs.map(({ rule, first, restated }) =>
    [first, restated].map((reply) => reply !== '' && RULES[rule]?.(reply)),
  );
  const gained = verdicts.filter(([first, restated]) => !first && restated).length;
  const lost = verdicts.filter(([first, restated]) => first && !restated).length;
  return {
    'first only': share(verdicts.filter(([first]) => first).length, pairs.length),
    'restated last': share(verdicts.filter(([, restated]) => restated).length, pairs.length),
    gained,
    lost,
    p: signTest(gained, lost).toPrecision(2),
  };
}
