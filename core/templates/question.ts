import type { Brief } from '../../schema/batch/brief.js';
import type { Question } from '../../schema/batch/question.js';
import type { StepRow } from '../../schema/batch/record.js';
import { keyMaker } from './brief.js';
import { compilePrompt, questionOf, questionTokens, type Variables } from './template.js';

/** What the ledger keeps of a record's request. */
interface KeyedQuestion {
  question: Question;
  key: Buffer;
  empty: boolean;
  tokens: number;
}

/** Turns records into the questions that a brief asks of them. */
export function questionMaker(brief: Brief): (record: StepRow, variables?: Variables) => KeyedQuestion {
  const prompt = compilePrompt(brief.prompt);
  const keyOf = keyMaker(brief);
  const task = brief.agent?.task.includes('{{') ? compilePrompt(brief.agent.task) : undefined;
  return (record, variables) => {
    const where = record.derived ? `row ${record.index}` : `record ${record.index} of ${record.source}`;
    const question = questionOf(prompt, record, variables, where);
    const { blank } = task ? questionOf(task, record, variables, where) : question;
    return { question, key: keyOf(question), empty: blank, tokens: questionTokens(question) };
  };
}
