import { parentPort } from 'node:worker_threads';
import { StintError } from '../../core/errors.js';
import { TARGETS } from './targets.js';

parentPort?.on('message', async ({ name, text, scratch }) => {
  try {
    await TARGETS[name].parse(text, scratch);
    parentPort?.postMessage(null);
  } catch (error) {
    const place = error instanceof Error ? error.stack?.split('\n').slice(0, 3).join('\n') : error;
    parentPort?.postMessage(error instanceof StintError ? null : String(place).slice(0, 500));
  }
});
parentPort?.postMessage('ready');
