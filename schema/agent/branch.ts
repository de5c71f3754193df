import type { JobState, Reason } from '../jobs/status.js';
/** A folder of a git repository, as it was when a job was submitted. All paths are absolute. */
export interface Repository {
  /** The top of the person's checkout. */
  top: string;
  objects: string;
  head: string;
}

/** The state of a job that works on a branch. The branch's name is in the job's row. */
export interface BranchState extends Omit<Repository, 'head'> {
  /** The commit that the work starts from, and the last that the job has made or taken up. */
  base: string;
  commit: string;
  /** Whether a branch that already has the name may be built on. */
  mayExist: boolean;
  hasWorktree: boolean;
  /** Paths from the top that commands read from the checkout, such as installed packages. */
  borrowed: string[];
  /** The paths that its commits change. */
  files: string[];
  /** The commits of the fleet's other branches that it cannot be merged with. */
  conflicts: string[];
}

/** One agent of a fleet: a line of its table. */
export interface FleetMember {
  step: string;
  /** Of its row. */
  index: number;
  id: string | null;
  job: string;
  branch: string;
  state: JobState;
  reason: Reason | null;
  turns: number;
  dollars: number;
  checks: { passed: number; total: number };
  /** The branches of the fleet that this one cannot be merged with. */
  conflicts: string[];
}
