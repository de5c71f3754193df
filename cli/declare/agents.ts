import type { Command } from 'commander';
import { Option } from 'commander';
import { addLimitFlags, addNotifyFlag, PROVIDER, repeated, wholeNumber, wholeNumberOrZero } from './flags.js';
import { action, DETACH, type Declare } from './parts.js';

const JOB = ['<job>', "the job's id, a unique prefix of it, or its workspace or branch"] as const;
const CALL = [
  '[call]',
  'the id of the call that you have seen, such as t12.1 (default: the one that waits)',
] as const;

export function addAgent(command: Declare): void {
  const agent = command(
    'agent',
    'Run a long task with tools; the same command again goes on with the job',
    'agent "Fix the failing tests" --check "pytest -q"',
    'agent "Add a --verbose flag" --branch',
    'agent job.yaml --workspace ~/code/shop --budget 25 --detach',
  )
    .argument('[task...]', 'the task, or a job file')
    .option(
      '--check <command>',
      "must pass for the job to be done; may be repeated (default: the project's tests)",
      repeated,
    )
    .option('--rule <text>', 'a rule, restated last in every window; may be repeated', repeated)
    .option('--branch [name]', 'work in a separate worktree, and commit to this branch')
    .addOption(new Option('--no-branch').hideHelp())
    .option('--estimate', 'show the checks, the items and the first window, and stop')
    .option('--workspace <dir>', 'the folder to work in, which names the job (default: this one)')
    .option(...PROVIDER)
    .option('--model <id>', "in place of the job file's (default: claude-sonnet-5-6)")
    .option('--new', "start afresh, although the workspace's last job had the same job file")
    .option('--yes', 'allow, without asking, what the job file does outside the sandbox')
    .option(...DETACH);
  addNotifyFlag(agent);
  addLimitFlags(agent, { kinds: ['agent'] }).action(
    action(async () => (await import('../commands/agent.js')).agent),
  );
  command(
    'init',
    "Write an agent's job file for this project",
    'init',
    'init "Upgrade to React 19" --out upgrade.yaml',
  )
    .argument('[task...]', 'the task')
    .option('--workspace <dir>', "the project's folder (default: this one)")
    .option('--out <file>', 'the file to write (default: stint.yaml in that folder)')
    .action(action(async () => (await import('../commands/agent.js')).init));
}

export function addGuiding(program: Command, command: Declare): void {
  program.commandsGroup('Guide an agent:');
  const guide = () => import('../commands/guide.js');
  const work = () => import('../commands/changes.js');
  const onJob: Declare = (...args) => command(...args).argument(...JOB);

  onJob(
    'note',
    "Show or edit an agent's note",
    'note .',
    "note . --dropped 'Upgrading the driver' --reason 'It needs Node 24'",
    'note . --remove n7',
  )
    .option('--history', 'show every entry there has been')
    .option(
      '--decisions [dir]',
      'write its decisions as architecture decision records (default: in docs/adr)',
    )
    .option('--done <text>', 'add work that is finished')
    .option('--closed <text>', 'add a decision that is settled')
    .option('--dropped <text>', 'add a path not to take')
    .option('--open <text>', 'add work that must be done before the job can finish')
    .option('--reason <text>', 'why; closed and dropped entries need one')
    .option('--replaces <id>', 'an entry that the new one supersedes; may be repeated', repeated)
    .option('--remove <id>', 'remove an entry; may be repeated', repeated)
    .action(action(async () => (await guide()).note));
  onJob(
    'tell',
    'Add a rule, answer a question, or start a follow-up to a complete job',
    "tell . 'Use pnpm, not npm.'",
    "tell . --answer n4 'Keep the old endpoint.'",
  )
    .argument('[words...]', 'what to say')
    .option('--answer <id>', 'the question that this answers (default: the one that the job waits on)')
    .option('--withdraw <n>', 'take back a rule that you told it', wholeNumber)
    .action(action(async () => (await guide()).tell));
  onJob('approve', 'Allow the waiting tool call, once and exactly as it is', 'approve .', 'approve . t12.1')
    .argument(...CALL)
    .action(action(async () => (await guide()).approve));
  onJob('deny', 'Refuse the waiting tool call', "deny . --reason 'Ask legal first.'")
    .argument(...CALL)
    .option('--reason <text>', 'what the agent is told')
    .action(action(async () => (await guide()).deny));
  onJob(
    'changes',
    "Show an agent's work as a patch",
    'changes .',
    'changes . --log',
    'changes . --from 40 --stat',
  )
    .option('--from <turn>', 'from the end of this turn (default: 0, the start)', wholeNumberOrZero)
    .option('--to <turn>', 'to the end of this turn (default: now)', wholeNumberOrZero)
    .option('--stat', 'list only the files')
    .option('--log', 'list only the turns that changed a file')
    .action(action(async () => (await work()).changes));
  onJob('revert', "Undo an agent's work, and pause it", 'revert . --to 40')
    .option(
      '--to <turn>',
      'keep the work up to the end of this turn (default: 0, none of it)',
      wholeNumberOrZero,
    )
    .action(action(async () => (await work()).revert));
}
