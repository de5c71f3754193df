export { agent, compareTurns, verifyWorkspace } from './agent.js';
export { batch } from './batch.js';
export { verify } from './verify.js';
