/** What every scenario of a recording uses: a stack, and a model that can be held. */

import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { control } from '../../../activities/dashboard/control.js';
import { openLedger } from '../../../db/postgres/connection.js';
import { Stint } from '../../../library/index.js';
import type { ControlName } from '../../../schema/temporal/dashboard.js';
import type { Call, Simulator } from '../../simulator/index.js';
import { gate } from '../../support/wait.js';
import { type Machine, sqlAt } from '../machine.js';
import { answer } from '../model.js';
import { until } from './until.js';

export async function openRecorder(machine: Machine, model: Simulator) {
  const { databaseUrl, temporalAddress } = await machine.stint('up');
  const temporal = new Client({ connection: await Connection.connect({ address: temporalAddress }) });
  const library = new Stint({ env: { ...process.env, ...machine.env } });

  const holds: ((call: Call) => Promise<void>)[] = [];
  model.configure({
    batchEndsAfter: 'never',
    script: (call) => Promise.all(holds.map((hold) => hold(call))).then(() => answer(call)),
  });

  /** Lets `count` calls of a job through, and keeps the others in flight. */
  function hold(isOurs: (call: Call) => boolean, count: number) {
    const { opened, open } = gate();
    let arrived = 0;
    holds.push(async (call) => {
      if (isOurs(call) && ++arrived > count) await opened;
    });
    return { release: open, reached: () => until(() => arrived > count) };
  }

  /** Sends an update as `stint dashboard` does. */
  async function sendUpdate(workflowId: string, name: ControlName, data?: unknown) {
    const [ledger, id] = [await openLedger(databaseUrl), randomUUID()];
    await control(
      ledger,
      { jobId: workflowId.slice(-12), id, name, data },
      { role: 'owner', host: '' },
    ).finally(ledger.close);
    await temporal.workflow.getHandle(workflowId).executeUpdate(name, { args: [data], updateId: id });
  }

  /** By id or folder, without the cost of starting a command. */
  async function statusOf(job: string) {
    return until(async () =>
      (await library.list()).find(({ id, out }) => id === job || out === machine.path(job)),
    );
  }

  /** Waits for a job to come to rest in a state. */
  const rests = (job: string, state: string) =>
    until(async () => {
      const status = await statusOf(job);
      return status.state === state && status.settled;
    });

  return {
    ...machine,
    model,
    sql: sqlAt(databaseUrl),
    temporal,
    hold,
    sendUpdate,
    statusOf,
    rests,
  };
}

export type Recorder = Awaited<ReturnType<typeof openRecorder>>;

export const about = (topic: string) => (call: Call) => call.text.includes(topic);
