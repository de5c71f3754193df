export { agent, compareTurns, removeSnapshots, verifyWorkspace } from './agent.js';
export { batch } from './batch.js';
export { scheduledRun } from './schedule.js';
export { verify } from './verify.js';
