/** Each kind of work that faults are aimed at beside the plain batch: how to start it, answer it and check it. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Session } from '../../client/session.js';
import { type Options, stepSchema } from '../../schema/jobs/options.js';
import { shell, write } from '../agent/script.js';
import { git } from '../agent/support.js';

import { type Call, defaultAnswer, type Reply, reply } from '../simulator/index.js';
import { eachAgent, tickets } from '../steps/fleet-support.js';
import { png } from '../support/png.js';
import { checkAgent } from './checker/agent.js';
import { attachmentsOf, checkAttachments } from './checker/attachments.js';
import { checkBatch, recordsOf } from './checker/batch.js';
import type { Evidence } from './checker/evidence.js';
import { checkFleet } from './checker/fleet.js';
import { checkSteps } from './checker/steps.js';
import * as jobs from './jobs.js';

const CONCURRENCY = 2;

export interface Workload {
  /** How many units the whole of it has. */
  total: number;
  /** The units that a call is for. None if it is another workload's. */
  unitsOf(call: Call): string[];
  answer(call: Call): Reply | Promise<Reply>;
  /** `root` is for its input, and `out` is its output folder. */
  start(session: Session, root: string, out: string): Promise<Started>;
}

interface Started {
  jobId: string;
  /** `faults` is how many can have lost calls. */
  check(evidence: Omit<Evidence, 'folder'>, faults: number): Promise<unknown>;
}

/** `topic` is in the text of each record. */
export function batch(topic: string, total: number, options: Options): Workload {
  return {
    total,
    unitsOf: (call) => recordsOf(call).flatMap(({ text }) => (text.includes(topic) ? text : [])),
    answer: (call) => jobs.answerByText(call),
    async start(session, root, folder) {
      const inputs = [jobs.writeRecords(join(root, `${topic}.jsonl`), jobs.mixedRecords(topic, total))];
      // A frozen worker can send a whole shipment that its successor has given up on.
      const each = options.mode === 'batch' ? total : CONCURRENCY;
      return {
        jobId: await jobs.startBatch(session, inputs, folder, { concurrency: CONCURRENCY, ...options }),
        check: (evidence, faults) => checkBatch({ ...evidence, folder, inputs, repeats: each * faults }),
      };
    },
  };
}

const STEPS: Options['steps'] = [
  {
    name: 'list',
    prompt: 'Step one: {{ text }}',
    schema: {
      type: 'object',
      required: ['parts'],
      properties: { parts: { type: 'array', items: { type: 'string' } } },
    },
  },
  { name: 'part', each: 'list.parts', prompt: 'Step two: {{ item }}' },
  { name: 'whole', by: 'all', prompt: 'Step three: {{ part }}' },
];

export function steps(topic: string, records: number): Workload {
  return {
    total: 3 * records + 1,
    unitsOf: ({ text }) => (/Step (one|two|three)/.test(text) ? [text] : []),
    answer({ text }) {
      if (!text.includes('Step one')) return reply.text(defaultAnswer(text));
      return reply.json({ parts: ['left', 'right'].map((side) => defaultAnswer(side + text)) });
    },
    async start(session, root, folder) {
      const rows = Array.from({ length: records }, (_, n) => ({ id: `r${n}`, text: `${topic} ${n}.` }));
      const input = jobs.writeRecords(join(root, 'steps.jsonl'), rows);
      const options = { steps: STEPS, concurrency: CONCURRENCY, windowTokens: 150_000 };
      return {
        jobId: await jobs.startBatch(session, [input], folder, options),
        check: (evidence, faults) =>
          checkSteps({ ...evidence, folder, input, repeats: CONCURRENCY * faults }),
      };
    },
  };
}

/** `topic` is in the prompt, so that no other job's answers serve. */
export function attachments(topic: string, total: number): Workload {
  return {
    total,
    unitsOf: attachmentsOf,
    answer: (call) => reply.text(defaultAnswer(attachmentsOf(call).join())),
    async start(session, root, folder) {
      const images = Array.from({ length: total }, (_, n) => join(root, `image-${1000 + n}.png`));
      for (const [n, path] of images.entries()) writeFileSync(path, png(30 + n, 30));
      const options = { prompt: `Describe it for ${topic}: {{ text }}`, concurrency: CONCURRENCY };
      return {
        jobId: await jobs.startBatch(session, images, folder, options),
        check: (evidence, faults) =>
          checkAttachments({ ...evidence, folder, images, repeats: CONCURRENCY * faults }),
      };
    },
  };
}

const ticketOf = ({ request }: Call) =>
  request.tools && /#(\d+)#/.exec(JSON.stringify(request.messages[0]))?.[1];

export function agent(total: number): Workload {
  const answer = jobs.agentScript(total);
  return {
    total,
    unitsOf: (call) =>
      call.request.tools && !ticketOf(call)
        ? [/step_\d+/.exec(JSON.stringify(answer(call)))?.[0] ?? 'note']
        : [],
    answer,
    async start(session, root) {
      const started = await jobs.startAgent(session, root);
      return {
        jobId: started.jobId,
        check: (evidence, repeats) => checkAgent({ ...evidence, ...started, repeats }),
      };
    },
  };
}

export function fleet(count: number): Workload {
  const fix = {
    brief: '{{ text }}',
    branch: 'fix/{{ id }}',
    checks: [{ run: 'test -s parts/{{ id }}.txt' }],
  };
  return {
    total: 3 * count,
    unitsOf: (call) => (ticketOf(call) ? [`${ticketOf(call)} ${call.request.messages.length}`] : []),
    answer: eachAgent((n) => [[write(`parts/T${n}.txt`, `part ${n}\n`)], [shell(`echo ${n} >> shared.txt`)]]),
    async start(session, root, folder) {
      const repository = join(root, 'repository');
      mkdirSync(repository);
      writeFileSync(join(repository, 'shared.txt'), 'one\n');
      for (const args of ['init -q -b main', 'add .', 'commit -qm Start'])
        git(repository, ...args.split(' '));
      const inputs = [jobs.writeRecords(join(root, 'tickets.jsonl'), tickets(count))];
      const options = {
        steps: [stepSchema.parse({ name: 'fix', agent: fix })],
        workspace: repository,
        concurrency: CONCURRENCY,
        budget: 1000,
      };
      return {
        jobId: await jobs.startBatch(session, inputs, folder, options),
        check: (evidence) => checkFleet({ ...evidence, folder, repository, tickets: count }),
      };
    },
  };
}
