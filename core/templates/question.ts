import type { Brief } from '../../schema/batch/brief.js';
import type { Question, TextRange } from '../../schema/batch/question.js';
import type { StepRow } from '../../schema/batch/record.js';
import { BUILTIN_ENDPOINT } from '../../schema/calls/endpoint.js';
import { keyMaker } from './brief.js';
import { retrieveFor, withExcerpt } from './retrieve.js';
import { compilePrompt, questionOf, questionTokens, type Variables, variablesOf } from './template.js';

/** What the ledger keeps of a record's request. */
interface KeyedQuestion {
  question: Question;
  key: Buffer;
  empty: boolean;
  tokens: number;
  retrieved?: TextRange[];
  /** Why the row cannot be sent. */
  error?: string;
}

/** Turns records into the questions that a brief asks of them. */
export function questionMaker(brief: Brief): (record: StepRow, variables?: Variables) => KeyedQuestion {
  const prompt = compilePrompt(brief.prompt);
  const keyOf = keyMaker(brief);
  const task = brief.agent?.task.includes('{{') ? compilePrompt(brief.agent.task) : undefined;
  return (record, variables) => {
    const where = record.derived ? `row ${record.index}` : `record ${record.index} of ${record.source}`;
    const whole = questionOf(prompt, record, variables, where);
    const retrieved = brief.retrieve && retrieveFor(brief, whole, variables ?? variablesOf(record));
    const question = withExcerpt(whole, retrieved);
    const { blank } = task ? questionOf(task, record, variables, where) : whole;
    const isBlind = question.attached && (brief.endpoint === BUILTIN_ENDPOINT || brief.agent);
    const error = isBlind
      ? `${record.source} is an image or a scan, which ${brief.agent ? 'an agent' : brief.model} cannot see; use a model that can`
      : undefined;
    return {
      question,
      key: keyOf(question),
      empty: blank,
      tokens: questionTokens(question),
      retrieved,
      error,
    };
  };
}
