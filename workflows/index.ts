export { batch } from './batch.js';
export { verify } from './verify.js';
