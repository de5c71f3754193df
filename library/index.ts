/** The package's one entry point. docs/library.md describes what it exports. */
export { StintError } from '../core/errors.js';
export type { FleetMember } from '../schema/agent/branch.js';
export type { Evaluation } from '../schema/batch/evaluation.js';
export type { Answer } from '../schema/jobs/ask.js';
export type { Hit, Shown } from '../schema/jobs/search.js';
export type { JobStatus } from '../schema/jobs/status.js';
export type { Json } from '../schema/json.js';
export type { AnswerCheck, Hook, Tool, Worker, WorkspaceCheck } from './custom.js';
export { defineCheck, defineTool } from './custom.js';
export { Stint } from './stint.js';
export type { AgentJob, AgentOptions, BatchJob, BatchOptions, Result } from './types.js';
