import { type Brief, keyMaker } from './brief.js';
import { compilePrompt, type Question, questionTokens, type Variables, variablesOf } from './prompt.js';
import type { PlacedRecord } from './record.js';

/** What the ledger keeps of a record's request. */
interface Posed {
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
    const question = prompt.apply(variables, record.context, `record ${record.index} of ${record.source}`);
    return { question, key: keyOf(question), empty: question.blank, tokens: questionTokens(question) };
  };
}
