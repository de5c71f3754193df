/**
 * Why a job has stopped, and what an operator can do. A reason's own words can quote a provider, a command or
 * an agent, and so a record. They reach Temporal only for the codes that are listed here as safe.
 */

import type { JobStatus, Reason } from '../../schema/jobs/status.js';
import { KINDS } from '../jobs/kinds.js';
import { failuresOf, hasFailures } from '../jobs/state.js';
import { counted } from '../text/counts.js';
import { dashboardText } from '../text/markdown.js';

export interface Advice {
  /** Markdown, as is `remedy`. */
  why: string;
  remedy: string;
  needsPerson: boolean;
}

const RESUME = 'Send `resume`.';
const GUIDE = 'Guide it with `stint tell`, or send `resume` to let it try again.';
const FAILING =
  'See why with `stint status <job>`. `resume` sends the failed records again, and then the rest.';
const BY_ITSELF = 'Nothing: the job goes on by itself.';
const IN_REAL_TIME = 'Change its mode with `stint set <job> --mode realtime`, then send `resume`.';

/** A null `why` stands for the reason's own message, which holds only settings and counts. */
const KNOWN: Record<string, [why: string | null, remedy: string]> = {
  budget: [null, 'Send `resume` with a higher budget as its data, as in `{"budget": 20}`.'],
  'turns-limit': [null, 'Send `resume` with a higher limit as its data, as in `{"turns": 5000}`.'],
  'minutes-limit': [null, 'Send `resume` with a higher limit as its data, as in `{"minutes": 3000}`.'],
  'unknown-price': [null, 'Give the price with `stint set <job> --prices`, then send `resume`.'],
  'workflow-ended': [null, 'Send `resume`: the job goes on from the ledger.'],
  'missing-key': [null, 'Start a worker that has the key. The job then goes on by itself.'],
  'no-worker': [null, 'Start a worker there. The job then goes on by itself.'],
  'missing-code': [null, "Start one with the library's `startWorker`. The job then goes on by itself."],
  'hook-failing': [null, "Its worker's log has the error. The hook is being called again; remove the cause."],
  'check-broken': [null, "Its worker's log has the error. Remove the cause, then send `resume`."],
  'early-failures': [null, FAILING],
  'discovery-failed': [null, FAILING],
  'repeated-failures': [null, FAILING],
  'endpoint-rejects': ['The endpoint rejects every request.', FAILING],
  'account-refused': [
    'The provider refuses the account.',
    'See why with `stint status <job>`, then send `resume`.',
  ],
  'not-the-api': [
    'Something other than the API is answering, such as a login page.',
    'Remove it, then send `resume`.',
  ],
  'no-message-batches': [null, IN_REAL_TIME],
  tls: [null, "Correct the endpoint's certificate, or the workers' trust in it, then send `resume`."],
  'agents-waiting': [
    null,
    'Each is a child workflow, and says what it needs. The fleet then goes on by itself.',
  ],
  'fleet-stopped': [null, BY_ITSELF],
  'checks-failed': [null, GUIDE],
  'no-progress': [null, GUIDE],
  'note-full': [null, 'Shorten it with `stint note <job>`, then send `resume`.'],
  question: [null, 'Answer with `stint tell <job>`, or send `resume` to let it go on without an answer.'],
  repetition: ['The agent keeps making the same call with the same result.', GUIDE],
  'model-declined': ['The model gave no usable reply.', 'Send `resume` to try a fresh stint.'],
  outage: ["The model's endpoint is not answering.", BY_ITSELF],
  'rate-limited': ["The account's rate limits are refusing every call.", BY_ITSELF],
  'bad-key': ['The endpoint refused the key.', 'Give the workers a good key, then send `resume`.'],
  'no-workspace': [
    'The key needs a workspace id.',
    'Give the workers ANTHROPIC_WORKSPACE_ID, then send `resume`.',
  ],
  proxy: ['The proxy refused the connection.', "Correct the workers' HTTPS_PROXY, then send `resume`."],
  forbidden: ['The key may not use this model.', 'Give the workers a key that may, then send `resume`.'],
  'no-credit': ['The account has no credit.', 'Add credit, then send `resume`.'],
  'spend-cap': ['The account has reached its spend limit.', 'Raise it or wait, then send `resume`.'],
  'unknown-model': ['The endpoint does not know the model.', 'Submit the job again with another.'],
  'shipment-refused': ['The provider refused a shipment.', IN_REAL_TIME],
  stragglers: [
    "Many of a shipment's records came back without a good answer.",
    'Send `resume` to finish them in real time, at full price.',
  ],
  'disk-full': ['The disk is full.', 'Free some space. The job then goes on by itself.'],
};

/** Null while the job is running, and when it has ended well. */
export function adviceFor(status: JobStatus): Advice | null {
  const advice = wordsFor(status);
  if (advice === null) return null;
  const [why, remedy] = advice;
  // Its owner is at a terminal, and its workflow does not wait.
  if (KINDS[status.kind].isPreview && status.state !== 'waiting')
    return { why, remedy: 'Run the sample again.', needsPerson: false };
  const needsPerson = remedy !== BY_ITSELF && status.state !== 'cancelled';
  return { why, remedy: remedy.replaceAll('<job>', status.id), needsPerson };
}

function wordsFor(status: JobStatus): [why: string, remedy: string] | null {
  const { state, reason, agent } = status;
  if (state === 'running') return null;
  if (state === 'halted') return halt(status);
  if (state === 'cancelled') {
    const remedy = 'To go on: More Actions, Start Workflow Like This One, and send `resume` to that.';
    return ['A person cancelled it. What it had done is kept.', remedy];
  }
  if (state === 'complete') {
    if (!hasFailures(status)) return null;
    const failed = counted(failuresOf(status), 'record');
    return [
      `${failed} failed.`,
      `Send \`retry\` to try again, or Request Cancellation to leave it so. \`stint status <job>\` says why.`,
    ];
  }
  if (agent?.held && state === 'paused') {
    const { id, kind, tool } = agent.held;
    const call = `Call ${id}, to ${dashboardText(tool)},`;
    const decide = `with \`"${id}"\` as the data. \`stint status <job>\` and the HTTP API show its arguments.`;
    return kind === 'approval'
      ? [`${call} needs approval.`, `Send \`approve\` or \`deny\`, ${decide}`]
      : [
          `${call} was interrupted, and nobody knows whether it took effect.`,
          `Send \`approve\` to make it again or \`deny\` to go on without, ${decide}`,
        ];
  }
  return reason === null ? ['A person paused it.', RESUME] : explained(reason, state === 'waiting');
}

function explained({ code, message }: Reason, isRetried: boolean): [string, string] {
  const then = isRetried ? 'The job keeps trying meanwhile.' : 'Then send `resume`.';
  const [why, remedy] = KNOWN[code] ?? [
    `It has met the fault \`${code}\`, whose message may quote its data.`,
    `Read the message with \`stint status <job>\` or the HTTP API, and remove the cause. ${then}`,
  ];
  return [why ?? dashboardText(message), remedy];
}

function halt({ checkpoint, agent }: JobStatus): [string, string] {
  if (checkpoint === null || checkpoint.ok) return ['The discrepancy that halted it has gone.', RESUME];
  return agent === null
    ? [
        'The output files are not as Stint left them. Nothing has been overwritten.',
        'Send `repair` to keep a copy of the files and rebuild them from the ledger, or put them back and send `resume`.',
      ]
    : [
        'The workspace was changed, but not by the agent. `stint status <job>` names the files.',
        'Send `repair` to keep a copy of the change and undo it, or `accept` to go on with it.',
      ];
}
