import { parseOptions } from '../../client/jobs/options.js';
import * as client from '../../client/results/ask.js';
import { oneLine } from '../../core/text/markdown.js';
import { dollarText } from '../../core/text/money.js';
import type { Answer, AskRequest } from '../../schema/jobs/ask.js';
import type { Hit } from '../../schema/jobs/search.js';
import { EXIT } from '../exit.js';
import { colors, type Flags, note, plain, result } from '../output.js';
import { startStack, withServices } from '../services.js';
import { hitsText, showCommand } from '../view/hits.js';

const NEAREST = 3;

export function ask(
  words: string[],
  { json, ...flags }: Flags & Omit<AskRequest, 'question'>,
): Promise<number> {
  parseOptions({ provider: flags.provider, model: flags.model });
  return withServices(async ({ session }) => {
    const onProgress = (line: string): void => note(colors.dim(plain(line)));
    const found = await client.ask(
      session,
      { ...flags, question: words.join(' ') },
      { onProgress, beforeCall: () => startStack('replace') },
    );
    result({ json }, found, answerText(found));
    if (found.job !== null && !json) {
      const cost = found.dollars === null ? '' : `It cost ${dollarText(found.dollars)}. `;
      note(colors.dim(`\n${cost}To see what the model was sent: stint window ${found.job} 0`));
    }
    return EXIT.ok;
  });
}

function answerText({ answer, citations, passages }: Answer): string {
  if (answer === null && passages.length === 0) return 'No answer was found: no record matches the question.';
  if (answer === null)
    return `No answer was found in the records. The nearest passages:\n\n${hitsText(passages.slice(0, NEAREST).map((hit) => [hit]))}`;
  const sources = citations.map(({ quote, ...place }) => {
    const hit = passages.find(({ job, step }) => job === place.job && step === place.step) as Hit;
    return `  "${plain(oneLine(quote))}"\n  ${colors.dim(showCommand({ ...hit, ...place }))}`;
  });
  return [plain(answer), ...sources].join('\n\n');
}
