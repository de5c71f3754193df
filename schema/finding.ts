/** One line of `stint doctor`. */
export interface Finding {
  name: string;
  /** `missing`: Stint cannot run until this is put right. */
  state: 'ok' | 'warning' | 'missing';
  found: string;
  remedy?: string;
}

/** What an examination finds, before it is given its name. */
export type Verdict = Omit<Finding, 'name'>;
