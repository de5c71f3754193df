import type { Brief } from '../../schema/batch/brief.js';
import type { Question } from '../../schema/batch/question.js';
import type { PlacedRecord } from '../../schema/batch/record.js';
import { keyMaker } from './brief.js';
import { compilePrompt, questionTokens, type Variables, variablesOf } from './template.js';

/** What the ledger keeps of a record's request. */
interface KeyedQuestion {
  question: Question;
  key: Buffer;
  empty: boolean;
  tokens: number;
}

/** Turns records into the questions that a brief asks of them. */
export function questionMaker(brief: Brief): (record: PlacedRecord, variables?: Variables) => KeyedQuestion {
  const prompt = compilePrompt(brief.prompt);
  const keyOf = keyMaker(brief);
  return (record, variables = variablesOf(record)) => {
    const question = prompt.apply(variables, record.context, `record ${record.index} of ${record.source}`);
    return { question, key: keyOf(question), empty: question.blank, tokens: questionTokens(question) };
  };
}
