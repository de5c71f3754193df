/** `model` is the job's own, asked about that record alone. */
export type AnswerOrigin = 'model' | 'fallback' | 'packed' | 'correction' | 'earlier-brief';

/** Set on an answer that no model gave under the job's present brief, and otherwise absent. */
export interface Marks {
  /** A person wrote it. */
  corrected?: true;
  /** Its conversation has left the input, so it keeps the answer to an earlier brief. */
  earlierBrief?: true;
}

export interface OriginCount {
  origin: AnswerOrigin;
  /** Null for a correction. */
  model: string | null;
  count: number;
}
