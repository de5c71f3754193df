/** What can be told of a project from its files: its test command, and a job file to start from. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { AGENT_BUDGET } from '../../core/agent/limits.js';
import { codeOf, messageOf, usageError } from '../../core/errors.js';

export interface TestCommand {
  command: string;
  /** The file that it was told from. */
  source: string;
}

const PYTHON_TESTS = ['pytest.ini', 'conftest.py', 'test_*.py', '{test,tests}/**/{test_*,*_test}.py'];

/** Null if the project has none that Stint knows. */
export function testCommandOf(folder: string): TestCommand | null {
  const first = (...globs: string[]): string | undefined =>
    globs.flatMap((glob) => globSync(glob, { cwd: folder, dot: true, deep: 3 }))[0];
  const holding = (name: string, pattern: RegExp): string | undefined =>
    first(name) && pattern.test(readFileSync(join(folder, name), 'utf8')) ? name : undefined;
  const manager = first('pnpm-lock.yaml')
    ? 'pnpm'
    : first('yarn.lock')
      ? 'yarn'
      : first('bun.lock*')
        ? 'bun run'
        : 'npm';
  const python = first('.venv/pyvenv.cfg')
    ? '.venv/bin/python'
    : first('venv/pyvenv.cfg')
      ? 'venv/bin/python'
      : 'python3';
  const candidates: [source: string | undefined, command: string][] = [
    [holding('package.json', /"test"\s*:\s*"(?!echo \\"Error: no test)/), `${manager} test`],
    [holding('pyproject.toml', /^\[tool\.pytest/m) ?? first(...PYTHON_TESTS), `${python} -m pytest -q`],
    [first('Cargo.toml'), 'cargo test'],
    [first('go.mod'), 'go test ./...'],
    [first('gradlew'), './gradlew test'],
    [first('pom.xml'), 'mvn -q test'],
    [first('.rspec'), 'bundle exec rspec'],
    [holding('Makefile', /^test\s*:/m), 'make test'],
  ];
  const [source, command = ''] = candidates.find(([found]) => found !== undefined) ?? [];
  return source === undefined ? null : { command, source };
}

/** Never overwrites a file. */
export function writeJobFile(path: string, folder: string, task: string | undefined): TestCommand | null {
  const tests = testCommandOf(folder);
  const isRepository = existsSync(join(folder, '.git'));
  const text = `# Run it with \`stint agent ${basename(path)}\`. Add --estimate to see its first window for free.
kind: agent

# The task, as you would give it to a colleague. AGENTS.md, CLAUDE.md and skills are read without being named.
brief: ${JSON.stringify(task ?? 'Make the failing tests pass.')}

# The job is done only when these pass, and the agent cannot change the tests.
${tests === null ? '# No test command was found, so give one.\nchecks: []\n# checks:\n#   - run: make check' : `checks:\n  - run: ${tests.command} # from ${tests.source}`}
#   - exists: CHANGELOG.md

# Work in a separate worktree, and commit to a branch: true, or a name.
${isRepository ? '' : '# '}branch: true

# Rules end every request. Code enforces \`protect\`, \`deny\` and \`approve\`.
# rules:
#   - Keep the public API as it is.
#   - text: Do not touch the migrations.
#     protect: migrations/

# Commands have no network. To install packages first:
# setup: ${tests?.source === 'package.json' ? 'npm ci' : 'make install'}
# sandbox: { network: setup }

limits:
  budget: ${AGENT_BUDGET} # US dollars; the job ends there
`;
  try {
    writeFileSync(path, text, { flag: 'wx' });
  } catch (error) {
    const why = codeOf(error) === 'EEXIST' ? 'it exists already' : messageOf(error);
    throw usageError('not-written', `${path} was not written: ${why}.`, 'Name another file with --out.');
  }
  return tests;
}
