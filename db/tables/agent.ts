/**
 * An agent job is a series of tasks: one for each phase, or for each item of a phase that fans out. A task takes
 * stints, a stint takes turns, and a turn's reply makes tool calls. Turns are numbered through the job.
 */

import { boolean, doublePrecision, index, integer, primaryKey, text, timestamp } from 'drizzle-orm/pg-core';
import type { BranchState } from '../../schema/agent/branch.js';
import type { Plan } from '../../schema/agent/job-file.js';
import type { Entry, EntryKind, Evidence } from '../../schema/agent/note.js';
import type { Item } from '../../schema/agent/rules.js';
import type { AgentStatus, FileChange, Rewrite } from '../../schema/agent/status.js';
import type { ContextFile } from '../../schema/agent/turn.js';
import type { Content, StopReason } from '../../schema/calls/reply.js';
import type { ClosingBlock, Origin } from '../../schema/calls/window.js';
import { anyText, bytea, jsonText } from '../postgres/columns.js';
import { ofJob } from './jobs.js';
import { counter, id, now, stint } from './parts.js';

const flag = () => boolean().notNull().default(false);

export const agents = stint.table('agents', {
  jobId: ofJob().primaryKey(),
  plan: jsonText().$type<Plan>().notNull(),
  /** `setup:` has run, and there is a snapshot. */
  prepared: flag(),
  /** The job has already paused once for a check that cannot run. */
  warned: flag(),
  /** The workspace's expected snapshot, and the snapshot that the files used by the job's checks must still match. */
  snapshot: text().notNull().default(''),
  baseline: text().notNull().default(''),
  /** Set before a tool or a check may write, and cleared with the next snapshot. Changes meanwhile are the agent's. */
  writing: flag(),
  rewrite: jsonText().$type<Rewrite>(),
  /** Where the last rewrite saved what it overwrote, as a patch. */
  undone: anyText(),
  /** The stint under way. */
  stint: integer(),
  /** The stint's next turn will be its last. */
  restart: flag(),
  /** Repetition counts only after this turn, which moves forward after a wait or a person's intervention. */
  countFrom: counter(),
  idleStints: counter(),
  /** Refused requests to finish since the last progress. */
  refusals: counter(),
  milliseconds: doublePrecision().notNull().default(0),
  wakeAt: timestamp({ withTimezone: true }),
  branch: jsonText().$type<BranchState>(),
});

/** The row of an agent step that each of a fleet's agents works on. */
export const fleetMembers = stint.table('fleet_members', {
  jobId: ofJob().primaryKey(),
  step: text().notNull(),
  key: bytea().notNull(),
  index: integer().notNull(),
  rowId: anyText(),
  /** Its outcome has been given to its row. If the row is pending again, it is being retried. */
  reported: flag(),
});

export const tasks = stint.table(
  'tasks',
  {
    jobId: ofJob(),
    number: integer().notNull(),
    /** Counted from 0. */
    phase: integer().notNull(),
    /** The item's position in the phase's list, from 1, and the list's length. Both are 0 without an item. */
    item: counter(),
    items: counter(),
    /** The item, as last read from the disk. */
    values: jsonText().$type<Item>(),
    /** The workspace's tools, listed once a phase so that the prefix never changes. */
    tools: jsonText().$type<unknown[]>(),
    /** The snapshot at the start of the phase. */
    baseline: text().notNull(),
    next: anyText(),
    /** The job's turn count when the task began, and when it was done. */
    fromTurn: integer().notNull(),
    doneTurn: integer(),
    summary: anyText(),
    /** Set for a follow-up: what a person asked for once the job was complete. */
    request: anyText(),
    /** The names of the checks that failed when the task began. */
    failedAtFirst: jsonText().$type<string[]>(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.number] })],
);

export const stints = stint.table(
  'stints',
  {
    jobId: ofJob(),
    number: integer().notNull(),
    task: integer().notNull(),
    fromTurn: integer().notNull(),
    /** The blocks with which each of its windows begins. */
    head: jsonText().$type<{ origin: Origin; hash: string }[]>().notNull(),
    /** What the restart test asks about. Null once it has been passed. */
    test: jsonText().$type<Entry[]>(),
    wrongAnswers: counter(),
    progress: flag(),
    createdAt: now(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.number] })],
);

export const turns = stint.table(
  'turns',
  {
    jobId: ofJob(),
    number: integer().notNull(),
    stint: integer().notNull(),
    /** The row of `calls` that has the window and the cost. */
    leaseId: integer().notNull(),
    call: integer().notNull(),
    /** The closing blocks of the turn's window, and whether the window included the previous reply. */
    closing: jsonText().$type<ClosingBlock[]>().notNull(),
    follows: boolean().notNull(),
    /** The stint's last chance to update the note. */
    last: boolean().notNull(),
    maxTokens: integer().notNull(),
    reply: jsonText().$type<Content>().notNull(),
    stopReason: anyText().$type<StopReason>().notNull(),
    requests: integer().notNull(),
    /** As reported, or else estimated. */
    windowTokens: integer().notNull(),
    replyTokens: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.number] }), index().on(table.jobId, table.stint)],
);

/** `held` and `unknown` wait for a person. `started` is committed before the tool runs. */
export type ToolCallState = 'held' | 'approved' | 'started' | 'unknown' | 'done';

/** The arguments are those in the turn's reply, which never changes: an approval applies to exactly those arguments. */
export const toolCalls = stint.table(
  'tool_calls',
  {
    jobId: ofJob(),
    turn: integer().notNull(),
    position: integer().notNull(),
    state: text().$type<ToolCallState>().notNull(),
    /** `digest` hashes the tool and its arguments. `fingerprint` hashes the result and the workspace's snapshot. */
    digest: bytea().notNull(),
    fingerprint: bytea(),
    /** Why the call is waiting for a person. */
    why: anyText(),
    approvedAt: timestamp({ withTimezone: true }),
    /** The call may have had an effect outside the workspace. */
    outside: flag(),
    /** Whether the call took effect is unknown. */
    doubtful: flag(),
    /** `tried` describes the call in one line. `result` is the text that the model was shown. */
    tried: anyText().notNull(),
    result: anyText().notNull().default(''),
    failed: flag(),
    /** The instructions of a folder that the call was the stint's first to work in. */
    context: jsonText().$type<ContextFile[]>(),
  },
  (table) => [
    primaryKey({ columns: [table.jobId, table.turn, table.position] }),
    index().on(table.jobId, table.digest),
  ],
);

/** Whole outputs, of which a window got only a part. */
export const outputs = stint.table(
  'outputs',
  { jobId: ofJob(), handle: text().notNull(), text: anyText().notNull() },
  (table) => [primaryKey({ columns: [table.jobId, table.handle] })],
);

/** The entries of agents' notes. A removed entry is marked `ended` and kept as history. */
export const entries = stint.table(
  'entries',
  {
    jobId: ofJob(),
    number: integer().notNull(),
    /** Set for the entries of an item, which no other task sees. */
    task: integer(),
    kind: text().$type<EntryKind>().notNull(),
    text: anyText().notNull(),
    reason: anyText(),
    evidence: jsonText().$type<Evidence>(),
    verified: flag(),
    question: flag(),
    author: text().$type<Entry['author']>().notNull(),
    turn: integer().notNull(),
    ended: text().$type<'replaced' | 'removed' | 'reverted'>(),
    replacedBy: integer(),
    createdAt: now(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.number] })],
);

/** Rules that a person has added. */
export const toldRules = stint.table(
  'told_rules',
  {
    jobId: ofJob(),
    number: integer().notNull(),
    text: anyText().notNull(),
    withdrawn: flag(),
    createdAt: now(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.number] })],
);

export const snapshots = stint.table(
  'snapshots',
  {
    id: id(),
    jobId: ofJob(),
    /** The first turn at whose end the workspace was in this state. */
    turn: integer().notNull(),
    snapshot: text().notNull(),
    cause: text().$type<'setup' | 'tool' | 'check' | 'accept' | 'revert'>().notNull(),
    /** What a person changed. */
    accepted: jsonText().$type<FileChange[]>(),
  },
  (table) => [index().on(table.jobId, table.snapshot)],
);

/** The last results of the job's own checks (task 0) and of each task's, and the workspace that they left. */
export const checkRuns = stint.table(
  'check_runs',
  {
    jobId: ofJob(),
    task: integer().notNull(),
    snapshot: text().notNull(),
    results: jsonText().$type<AgentStatus['checks']>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.jobId, table.task] })],
);
