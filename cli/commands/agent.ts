import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentFile } from '../../client/agent/job-file.js';
import { agentFileFrom, readAgentFile } from '../../client/agent/job-file.js';
import { testCommandOf, writeJobFile } from '../../client/agent/project.js';
import type { AgentSubmission } from '../../client/agent/submit.js';
import { requireWorkspace, submitAgent } from '../../client/agent/submit.js';
import { parseOptions } from '../../client/jobs/options.js';
import { agentLimitsOf } from '../../core/agent/limits.js';
import { homeOf } from '../../core/environment/home.js';
import { usageError } from '../../core/errors.js';
import type { Options } from '../../schema/jobs/options.js';
import { EXIT } from '../exit.js';
import { follow } from '../follow.js';
import { type Flags, note, plain, result, warn } from '../output.js';
import { withServices } from '../services.js';
import { requireKey, submitIfAgreed } from '../submit.js';
import { previewText } from '../view/agent.js';
import { quoted, shortPath } from '../view/text.js';

interface AgentFlags extends Flags, Options {
  workspace?: string;
  check?: string[];
  rule?: string[];
  branch?: string | boolean;
  new?: boolean;
  estimate?: boolean;
  detach?: boolean;
  yes?: boolean;
}

const ANNOUNCEMENTS = {
  created: 'Started agent job',
  attached: 'Attached to agent job',
  revised: 'The job file has changed. Going on, with the note, in agent job',
};

export async function agent(words: string[], flags: AgentFlags): Promise<number> {
  const {
    json,
    detach,
    yes,
    workspace: folder = '.',
    new: anew,
    check,
    rule,
    branch,
    estimate,
    ...given
  } = flags;
  if (words.join('').trim() === '')
    throw usageError(
      'bad-usage',
      `No task was given${typeof branch === 'string' ? `: --branch took ${JSON.stringify(branch)} as its name` : ''}.`,
      'Put the task or the job file first: stint agent "Fix the failing tests" --branch',
    );
  const workspace = requireWorkspace(folder, homeOf(process.env));
  const file = fileFor(words.join(' '), workspace, flags);
  const order = {
    file,
    workspace,
    anew,
    branch,
    estimate,
    options: parseOptions({ ...given, path: process.env.PATH }),
  };
  // The workspace may have a job already, which remembers its provider.
  if (!estimate && !existsSync(homeOf(process.env)))
    await requireKey('agent', { ...file.options, ...order.options });

  return withServices(async (context) => {
    const submission = estimate
      ? await submitAgent(context.session, order)
      : await submitIfAgreed<AgentSubmission>({
          yes,
          detach,
          submit: (agreed) => submitAgent(context.session, { ...order, ...agreed }),
        });
    if (submission === null) return EXIT.needsPerson;
    const { jobId, outcome, warnings, listing, lastReport, options } = submission;
    for (const warning of warnings) warn(warning);
    if (estimate) {
      const { previewAgent } = await import('../../workers/preview-agent.js');
      const preview = {
        ...(await previewAgent(workspace, file.plan, options)),
        items: listing ?? [],
        branch: submission.branch,
      };
      const { model, budget = null } = options;
      result(
        flags,
        { ...preview, model, budget, windowTokens: agentLimitsOf(options).windowTokens },
        previewText(preview, options),
      );
      return EXIT.ok;
    }
    if (listing?.length) note(plain(listing.join('\n  ')));
    const place =
      submission.branch === null ? `in ${shortPath(workspace)}` : `on the branch ${submission.branch}`;
    note(`${ANNOUNCEMENTS[outcome]} ${jobId} ${place}.`);
    return follow(context, jobId, { json, detach, since: lastReport, pauses: true });
  });
}

/** A single word that has a file's ending or a slash is a path, so that a mistyped one is not run as a task. */
function fileFor(
  argument: string,
  workspace: string,
  { check = [], rule: rules = [] }: AgentFlags,
): AgentFile {
  const isFile =
    argument.length < 1000 && !argument.includes('\n') && existsSync(argument) && statSync(argument).isFile();
  const checks = check.filter((run) => run !== 'none').map((run) => ({ run }));
  if (isFile || /^\S*(\.\w+|\/\S*)$/.test(argument)) return readAgentFile(argument, { checks, rules });
  if (check.length === 0) {
    const tests = testCommandOf(workspace);
    if (tests === null)
      throw usageError(
        'no-checks',
        `No test command was found in ${workspace}, so nothing but the agent's word would say when it is done.`,
        'Give a command that must pass, with --check "make check". To take its word, give --check none.',
      );
    note(plain(`It is done when \`${tests.command}\` passes (from ${tests.source}; --check names another).`));
    checks.push({ run: tests.command });
  }
  return {
    ...agentFileFrom({ brief: argument, rules, checks: checks.length === 0 ? 'none' : checks }),
    isInline: true,
  };
}

export async function init(
  words: string[],
  flags: Flags & { workspace?: string; out?: string },
): Promise<number> {
  const { workspace = '.', out = join(workspace, 'stint.yaml') } = flags;
  const tests = writeJobFile(
    out,
    requireWorkspace(workspace, homeOf(process.env)),
    words.join(' ') || undefined,
  );
  const todo =
    tests === null
      ? 'No test command was found, so add a check to it'
      : `Its check is \`${tests.command}\`. Write your task in it`;
  const run = `stint agent ${quoted(out)}${workspace === '.' ? '' : ` --workspace ${quoted(workspace)}`}`;
  result(flags, { file: out, check: tests?.command ?? null }, `Wrote ${out}. ${todo}, then run: ${run}`);
  return EXIT.ok;
}
