export { agent, compareTurns, removeSnapshots, verifyWorkspace } from './agent.js';
export { batch, verify } from './batch.js';
export { scheduledRun } from './schedule.js';
