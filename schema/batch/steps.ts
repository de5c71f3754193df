/** A batch as a list of steps. A plain batch has one, and a second if it makes an index. */
import type { StepOptions } from '../jobs/options.js';
import type { Json } from '../json.js';
import type { Brief } from './brief.js';

export interface Step extends Pick<StepOptions, 'where' | 'each' | 'by'> {
  /** Null for a step that the job file does not list: a plain batch, or one that Stint adds. */
  name: string | null;
  /**
   * `records`: a row for each record of the input. `rows`: derived from an earlier step's rows. `groups`: a row
   * for each group of those. `labels`: one row, which proposes the next step's labels.
   */
  kind: 'records' | 'rows' | 'groups' | 'labels';
  /** The place in the list of the step whose rows it works on. */
  source: number;
  brief: Brief;
  /** How many labels to discover. Until they are, the brief has only `other`. */
  discover?: number;
  /** The first step only holds the records, because the first one that is listed has `each`, `by` or `discover`. */
  isInput?: true;
}

/** A step's discovered labels, each with its description. */
export interface LabelSet {
  discover: number;
  labels: Record<string, string>;
  /** A person has replaced them. */
  isEdited: boolean;
}

/** What a row of a `by` step stands for. */
export type GroupFields = {
  key: Json;
  count: number;
  /** Rows that failed in an earlier step, and that belong or may belong to the group. */
  failed: number;
};

/** The fields of an entry of index.md. */
export type IndexFields = {
  title: string;
  /** Its members' lowest and highest index, and their number. */
  first: number;
  last: number;
  count: number;
  /** How many members failed, if any did. The summary leaves them out. */
  failed?: number;
  /** Where its first member is in that source's summaries file, from 1. */
  line: number;
};
