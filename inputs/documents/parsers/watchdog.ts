/** Ends a parser process that outgrows its memory or its parent. It is a thread, since a busy parser never yields. */
import { workerData } from 'node:worker_threads';

const { memory, parent }: { memory: number; parent: number } = workerData;

setInterval(() => {
  if (process.memoryUsage.rss() > memory || process.ppid !== parent) process.kill(process.pid, 'SIGKILL');
}, 25);
