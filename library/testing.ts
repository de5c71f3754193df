/** `stint/testing`: runs an agent job on a scripted model, so that a test can assert what its windows hold. */
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { pickVariables } from '../core/environment/variables.js';
import { MOST_UNSTREAMED_TOKENS } from '../core/windows/size.js';
import {
  type ScriptedCall,
  type ScriptedWindow,
  scriptedReply,
  scriptedWindow,
} from '../providers/scripted.js';
import type { JobStatus } from '../schema/jobs/status.js';
import { stopStack } from '../workers/stack/index.js';
import { Stint } from './stint.js';
import type { AgentOptions } from './types.js';

export type { ScriptedCall, ScriptedWindow };

/** The model's tool calls for a window. A string is a reply with no call, which asks to finish. */
export type Script = (window: ScriptedWindow) => ScriptedCall[] | string | Promise<ScriptedCall[] | string>;

export interface ScriptedRun {
  status: JobStatus;
  /** Every window that was sent, in order. */
  windows: ScriptedWindow[];
  /** Counted from 1. Throws if the job did not get that far. */
  window(turn: number): ScriptedWindow;
}

/**
 * Runs the job until it ends or needs a person, on a stack of its own that is then removed. Its tools really run in
 * the workspace. An error that the script throws, such as a failed assertion, ends the run with that error.
 */
export async function runScripted(options: AgentOptions, script: Script): Promise<ScriptedRun> {
  const windows: ScriptedWindow[] = [];
  const failed = new AbortController();
  const server = createServer(async (request, response) => {
    try {
      const window = scriptedWindow(windows.length + 1, await json(request));
      windows.push(window);
      const reply = scriptedReply(window, await script(window));
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
    } catch (error) {
      failed.abort(error);
      response.writeHead(400).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const home = await mkdtemp(join(tmpdir(), 'stint-scripted-'));
  // Only these are inherited, so that no real endpoint, key or ledger can be used.
  const env = {
    ...pickVariables(process.env, ['PATH', 'HOME', 'TMPDIR', 'XDG_CACHE_HOME', 'STINT_CACHE']),
    STINT_HOME: home,
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    ANTHROPIC_API_KEY: 'scripted',
  };
  const stint = new Stint({ env, log: () => {} });
  try {
    // A longer reply would be streamed.
    const limits = { ...options.limits, maxTokens: MOST_UNSTREAMED_TOKENS };
    const job = await stint.submitAgent({ ...options, provider: 'anthropic', limits });
    const status = await job.wait({ signal: failed.signal });
    failed.signal.throwIfAborted();
    function window(turn: number): ScriptedWindow {
      const found = windows[turn - 1];
      if (found !== undefined) return found;
      throw new Error(
        `The job is ${status.state} after ${windows.length} turns, so it has no turn ${turn}. ${status.reason?.message ?? ''}`,
      );
    }
    return { status, windows, window };
  } finally {
    await stint.close();
    server.closeAllConnections();
    server.close();
    await stopStack(env);
    await rm(home, { recursive: true, force: true });
  }
}
