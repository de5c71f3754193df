import { type Brief, keyMaker } from './brief.js';
import { messageOf, usageError } from './errors.js';
import {
  compilePrompt,
  isBlank,
  type Question,
  questionTokens,
  type Variables,
  variablesOf,
} from './prompt.js';
import type { PlacedRecord } from './record.js';

/** What the ledger keeps of a record's request. */
export interface Posed {
  question: Question;
  key: Buffer;
  empty: boolean;
  tokens: number;
}

/** Turns records into the questions that a brief asks of them. */
export function poser(brief: Brief): (record: PlacedRecord, variables?: Variables) => Posed {
  const prompt = compilePrompt(brief.prompt);
  const keyOf = keyMaker(brief);
  return (record, variables = variablesOf(record)) => {
    let question: Question;
    try {
      question = prompt.apply(variables, record.context);
    } catch (error) {
      const where = `record ${record.index} of ${record.source}`;
      throw usageError(
        'bad-prompt',
        `The prompt fails on ${where}: ${messageOf(error)}`,
        'Correct the template.',
      );
    }
    return { question, key: keyOf(question), empty: isBlank(question), tokens: questionTokens(question) };
  };
}
