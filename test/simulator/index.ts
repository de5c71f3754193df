export { defaultAnswer } from './answer.js';
export type { Batch, BatchEntry } from './batches.js';
export { errors } from './errors.js';
export { type Limits, tiers } from './limits.js';
export type { Call } from './log.js';
export type { SimulatorOptions } from './options.js';
export { type Reply, reply } from './replies.js';
export { type Simulator, startSimulator } from './server.js';
export type { Stats } from './stats.js';
