/** A check that runs code proves nothing if the agent can empty the tests, or have the runner skip them. */
import type { Check } from '../../../../schema/agent/checks.js';
import type { Item } from '../../../../schema/agent/rules.js';
import { atAnyDepth, escapeGlob, matcher } from '../globs.js';
import { fillGlob } from '../item.js';
import { ignoredIn } from '../snapshots/coverage.js';
import { entriesOf } from '../snapshots/snapshot.js';
import type { Folders, Policy, SnapshotId } from '../types.js';
import { memoize } from './memoize.js';

const TEST_FILES = [
  /(^|\/)(tests?|testdata|e2e|cypress|__tests__|__mocks__|__snapshots__|[\w.]+\.Tests?)\//i,
  // A folder of specs may hold only prose.
  /(^|\/)specs?\/.*(?<!\.md)$/i,
  /(^|\/)(tests?([._-][^/]*)?|[^/]*[._-](tests?|spec|cy))\.([cm]?[jt]sx?|py|rb|go|rs|php|exs?|dart|lua|c|cc|cpp|sh)$/i,
  /[a-z](Tests?|Spec)\.(java|kt|scala|groovy|cs|swift|php)$/,
  /\.(snap|bats|feature)$/,
];
/** These say how the tests are run, among other things. The agent may make one for a new package. */
const MANIFEST = /(^|\/)(package\.json|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?)$/;
/** These count even while absent, since creating one would affect the runner. One glob needs only one walk. */
const RUNNER_SETTINGS = `**/{${[
  '{jest,vitest,vite,ava,playwright,cypress}.config.*',
  '{jest,vitest}.{setup,workspace}.*',
  'setupTests.*',
  'karma.conf.*',
  '.mocharc*',
  '.taprc',
  'conftest.py',
  '{pytest,.pytest,tox}.{ini,toml}',
  'pyproject.toml',
  'setup.cfg',
  '{pytest,unittest,sitecustomize}.py',
  '{pytest,unittest}/__main__.py',
  '.rspec',
  'phpunit.xml*',
  '.cargo/config*',
].join(',')}}`;

export function isTestFile(path: string): boolean {
  return TEST_FILES.some((pattern) => pattern.test(path));
}

export function editableIn(checks: readonly Check[], item: Item | undefined): string[] {
  return checks.flatMap(({ editable = [] }) => editable.map((glob) => fillGlob(atAnyDepth(glob), item)));
}

/** The globs of the tests that were there before the work, and of their runner's settings. */
export async function testsOf(
  folders: Folders,
  { checks, later, baseline, item }: Policy,
): Promise<{ glob: string; except?: string[] }[]> {
  const runsCode = (check: Check): boolean => 'run' in check || 'use' in check;
  const snapshot = checks.some(runsCode) ? baseline : later?.checks.some(runsCode) ? later.origin : null;
  const paths = snapshot === null ? [] : await testFilesAt(folders, snapshot);
  if (!paths.some(isTestFile)) return [];
  const except = editableIn([...checks, ...(later?.checks ?? [])], item);
  const editable = except.map(matcher);
  const fixed = paths.filter((path) => !editable.some((matches) => matches(path)));
  return [{ glob: RUNNER_SETTINGS, except }, ...fixed.map((path) => ({ glob: escapeGlob(path) }))];
}

const testFilesAt = memoize(async (folders: Folders, snapshot: SnapshotId): Promise<string[]> => {
  const ignored = await ignoredIn(folders);
  const paths = [...(await entriesOf(folders, snapshot)).keys()];
  return paths.filter((path) => (isTestFile(path) || MANIFEST.test(path)) && !ignored(path));
});
