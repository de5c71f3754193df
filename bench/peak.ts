import { readFileSync, writeFileSync } from 'node:fs';
import type { Model, Rig } from './rig.js';

/** Runs a command on a stack that is up, and gives the most memory that it held. */
export async function withPeak(
  rig: Rig,
  args: string[],
  model?: Model,
): Promise<{ stdout: string; seconds: number; bytes: number }> {
  const report = `require('fs').writeFileSync(${JSON.stringify(rig.path('peak'))}, String(process.resourceUsage().maxRSS))`;
  writeFileSync(rig.path('peak.cjs'), `process.on('exit', () => ${report});`);
  const env = { ...model?.env, NODE_OPTIONS: `--require "${rig.path('peak.cjs')}"` };
  const ran = await rig.stint(args, { env });
  return { ...ran, bytes: 1024 * Number(readFileSync(rig.path('peak'), 'utf8')) };
}

/** The most memory that a live process has held, in bytes. Linux only. */
export function peakOf(pid: number): number {
  return 1024 * Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
}
