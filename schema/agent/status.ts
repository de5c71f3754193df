import type { Json } from '../json.js';

/** A tool call that waits for a person. */
export interface HeldCall {
  id: string;
  /** `unknown`: it was interrupted, and nobody knows whether it took effect. */
  kind: 'approval' | 'unknown';
  tool: string;
  input: Json;
  why: string;
}

/** The stored output that lists the items of the phase under way. */
export const ITEMS_HANDLE = 'items';

export interface AgentStatus {
  /** Counted from 1. Null before the first stint. */
  phase: { number: number; of: number; name: string } | null;
  item: { number: number; of: number } | null;
  /** What the phase takes for its items: a heading, and a line for each of the first 50. */
  listing?: string[];
  stints: number;
  turns: number;
  turnLimit: number;
  /** Spent in calls, tools and waits. */
  minutes: number;
  next: string | null;
  /** What the agent said when its last request to finish was granted. */
  summary: string | null;
  /** As last run. */
  checks: { name: string; passed: boolean; text: string }[];
  held: HeldCall | null;
  questions: { id: string; text: string; assumption: string | null }[];
  /** The end of the wait that the agent asked for. */
  wakeAt: string | null;
  /** Set if it works on a branch. `commit` is null until it has made one. */
  branch: { name: string; base: string; commit: string | null } | null;
}

export interface FileChange {
  path: string;
  kind: 'added' | 'changed' | 'removed';
}

/** What a person has asked to have done to the workspace. */
export type Rewrite = { kind: 'accept' | 'restore' } | { kind: 'revert'; turn: number };

export type AttributedChange = FileChange & { by: 'agent' | 'person' | 'both' };
