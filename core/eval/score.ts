import type { Example, Score } from '../../schema/batch/evaluation.js';
import type { Json } from '../../schema/json.js';
import { isObject } from '../json.js';
import { wilsonInterval } from '../statistics.js';
import { asText } from '../templates/template.js';
import { sum } from '../text/counts.js';
import type { Truth } from './truth.js';
import { WRONG } from './truth.js';
import type { Shape } from './values.js';
import { choicesOf, comparable, fieldsOf, isSame } from './values.js';

const MOST = { confusions: 10, examples: 3, keptConfusions: 10_000 };

/** Only the fields that the truth has are compared. A failed row, whose answer is undefined, is wrong. */
export function isRight(answer: Json | undefined, truth: Truth): boolean {
  if (answer === undefined || truth === WRONG) return false;
  if (!isObject(truth) || !isObject(answer)) return isSame(answer, truth);
  return Object.entries(truth).every(([field, value]) => isSame(answer[field], value));
}

/** Counts right and wrong answers of one shape, and of each of its fields. */
export class Scorer {
  readonly fields: Map<string, Scorer>;
  readonly #choices: Json[] | null;
  readonly #labels = new Map<string, { label: string; support: number; answered: number; correct: number }>();
  readonly #confusions = new Map<string, Score['confusions'][number]>();
  #total = 0;
  #correct = 0;

  constructor(shape: Shape) {
    this.#choices = choicesOf(shape);
    this.fields = new Map([...(fieldsOf(shape) ?? [])].map(([name, inner]) => [name, new Scorer(inner)]));
    for (const choice of this.#choices ?? []) this.#label(choice);
  }

  add(answer: Json | undefined, truth: Truth, example: Example): void {
    const right = isRight(answer, truth);
    this.#total++;
    this.#correct += Number(right);
    if (this.#choices !== null && answer !== undefined) {
      this.#label(answer).answered++;
      this.#label(answer).correct += Number(right);
    }
    if (truth === WRONG) return;
    if (this.#choices !== null) this.#label(truth).support++;
    if (this.fields.size > 0 && isObject(truth))
      for (const [name, value] of Object.entries(truth))
        this.fields.get(name)?.add(isObject(answer) ? (answer[name] ?? null) : undefined, value, example);
    else if (!right) this.#confuse(answer ?? null, truth, example);
  }

  get score(): Score {
    const [total, correct] = [this.#total, this.#correct];
    const share = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole);
    return {
      total,
      correct,
      accuracy: share(correct, total),
      interval: total === 0 ? null : wilsonInterval(correct, total),
      labels: (total === 0 ? [] : [...this.#labels.values()]).map((each) => ({
        ...each,
        precision: share(each.correct, each.answered),
        recall: share(each.correct, each.support),
      })),
      confusions: [...this.#confusions.values()].sort((a, b) => b.count - a.count).slice(0, MOST.confusions),
    };
  }

  /** The truths that no answer could have matched. `isAll`: there were no others. */
  get impossible(): { values: string[]; rows: number; isAll: boolean } {
    const all = [...this.#labels.values()];
    const others = all.slice(this.#choices?.length).filter(({ support }) => support > 0);
    const rows = sum(others, ({ support }) => support);
    return {
      values: others.map(({ label }) => label),
      rows,
      isAll: rows > 0 && rows === sum(all, ({ support }) => support),
    };
  }

  #label(value: Json): { support: number; answered: number; correct: number } {
    const found = this.#labels.get(comparable(value)) ?? {
      label: asText(value),
      support: 0,
      answered: 0,
      correct: 0,
    };
    this.#labels.set(comparable(value), found);
    return found;
  }

  #confuse(answer: Json, truth: Json, example: Example): void {
    const name = JSON.stringify([comparable(truth), comparable(answer)]);
    const found = this.#confusions.get(name) ?? { truth, answer, count: 0, examples: [] };
    found.count++;
    if (found.examples.length < MOST.examples) found.examples.push(example);
    if (this.#confusions.size < MOST.keptConfusions) this.#confusions.set(name, found);
  }
}
