import { dirname, join } from 'node:path';
import { nameOfCheck } from '../../../../core/agent/plan.js';
import { dependenciesIn, dependenciesOf, scriptsOf } from '../checks/dependencies.js';
import { modulesBeside } from '../checks/imports.js';
import { editableIn, testsOf } from '../checks/tests.js';
import { atAnyDepth, baseOf, escapeGlob, matcher } from '../globs.js';
import { fillGlob, fillText } from '../item.js';
import { isInGit, tryLocate, type WorkspacePath } from '../paths.js';
import { uncopiedFolders } from '../snapshots/ignored.js';
import type { Policy, Workspace } from '../types.js';

export interface Protection {
  glob: string;
  /** The rule's text, which a refusal quotes. */
  rule: string;
  /** Globs that the job exempts. */
  except?: readonly string[];
  /** `test`: a person may approve a change. `packages`: a folder too large to put back, which is only mounted. */
  kind?: 'test' | 'packages';
}

const TEST_RULE =
  'Existing tests and the settings of their runner decide whether the work is done. Add new tests freely. A change to one of these must be made with write or edit, and waits for a person to approve it.';
const PACKAGES_RULE = 'Installed packages are read-only, unless the job names them in `sandbox.write`.';
/** A job that may change one of these may also change the packages beside it. */
const PACKAGE_LISTS = ['package.json', 'pyproject.toml', 'requirements.txt'];
const GIT_RULE = "The repository's .git belongs to its owner and cannot be written.";

/** Every path that the agent may not change. Rules come first, so a refusal quotes a person's words if it can. */
export async function protectionsOf(workspace: Workspace, policy: Policy): Promise<Protection[]> {
  const { item, baseline, later, notify } = policy;
  const protections: Protection[] = [];
  const add = (globs: readonly string[], rule: string): void => {
    for (const glob of globs)
      protections.push(...withLinkTarget(workspace.root, glob).map((each) => ({ glob: each, rule })));
  };
  for (const rule of policy.rules) {
    if (typeof rule === 'string') continue;
    add(
      (rule.protect ?? []).map((glob) => fillGlob(atAnyDepth(glob), item)),
      fillText(rule.text, item),
    );
  }
  for (const check of policy.checks) {
    const rule = `The check "${fillText(nameOfCheck(check), item)}" depends on it, and checks cannot be edited.`;
    add(await dependenciesOf(workspace, check, policy), rule);
  }
  if (later !== undefined) {
    for (const check of later.checks) {
      const rule = `A later phase's check "${nameOfCheck(check)}" depends on it, and checks cannot be edited.`;
      add(await dependenciesIn(workspace, check, later.origin), rule);
    }
  }
  // A notice's command and a server run outside the sandbox, so editing their scripts would escape it.
  const programs = Object.entries(workspace.mcp).flatMap(([name, server]) =>
    'command' in server
      ? [{ command: [server.command, ...server.args], what: `the program of the ${name} tools` }]
      : [],
  );
  const notices =
    notify === undefined ? [] : [{ command: notify, what: "the program that sends this job's notices" }];
  for (const { command, what } of [...notices, ...programs]) {
    const scripts = await scriptsOf(workspace, command, baseline);
    add(scripts, `It is ${what}.`);
    for (const modules of await modulesBeside(workspace, scripts, baseline))
      protections.push({ ...modules, rule: `It could be loaded by ${what}.` });
  }
  add((policy.protect ?? []).map(escapeGlob), 'It is part of the definition of this job.');
  const tests = await testsOf(workspace, policy);
  return [
    ...protections,
    ...(await packagesOf(workspace, policy)),
    ...tests.map((test): Protection => ({ ...test, rule: TEST_RULE, kind: 'test' })),
  ];
}

async function packagesOf(workspace: Workspace, { checks, item }: Policy): Promise<Protection[]> {
  const writable = [...editableIn(checks, item), ...workspace.sandbox.write].map(matcher);
  const isWritable = (folder: string): boolean =>
    [folder, ...PACKAGE_LISTS.map((name) => join(dirname(folder), name))].some((path) =>
      writable.some((matches) => matches(path)),
    );
  return (await uncopiedFolders(workspace)).packages
    .filter((folder) => !isWritable(folder))
    .map((folder) => ({ glob: escapeGlob(folder), rule: PACKAGES_RULE, kind: 'packages' }));
}

/** A protected path that is a link, or lies behind one, is also protected under its real name. */
export function withLinkTarget(root: string, glob: string): string[] {
  const { base, whole } = baseOf(glob);
  const place = tryLocate(root, base);
  if (place === null || place.path === base) return [glob];
  const rest = whole
    ? []
    : glob
        .replace(/^(\.\/)+/, '')
        .split('/')
        .slice(base.split('/').length);
  return [glob, [escapeGlob(place.path), ...rest].join('/')];
}

/** The first protection that forbids writing there, if one does. */
export function protectionOf(
  protections: readonly Protection[],
  { path, asked }: Pick<WorkspacePath, 'path' | 'asked'>,
): Protection | undefined {
  if (isInGit(path) || isInGit(asked)) return { glob: '.git', rule: GIT_RULE };
  const matches = (glob: string): boolean => [path, asked].some(matcher(glob));
  return protections.find(
    ({ glob, except = [] }) => matches(glob) && !except.some((each) => matcher(each)(path)),
  );
}
