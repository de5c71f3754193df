import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import type { User } from '../support/product.js';

export const AGENT = 'agent job.yaml --workspace ws --json --yes';

/** Writes job.yaml, and the files of the workspace ws/. */
export function setUp(user: User, job: object, files: Record<string, string> = {}) {
  user.write('job.yaml', stringify({ kind: 'agent', brief: 'Do the work.', checks: 'none', ...job }));
  for (const [name, text] of Object.entries({ 'README.md': 'A project.\n', ...files }))
    user.write(`ws/${name}`, text);
}

export function lines(count: number, line = (n: number) => `line ${n} of the file`) {
  return Array.from({ length: count }, (_, at) => `${line(at + 1)}\n`).join('');
}

/** An MCP server whose `send` appends to sent.txt, outside the workspace, and hangs while a file `hang` exists. */
export function postServer(user: User) {
  const server = fileURLToPath(new URL('fixtures/post.js', import.meta.url));
  return {
    post: { command: process.execPath, args: [server, user.dir], effects: { poll: 'read-only' as const } },
  };
}

export function git(folder: string, ...args: string[]) {
  const identity = ['-c', 'user.name=Tester', '-c', 'user.email=tester@example.com'];
  return execFileSync('git', [...identity, ...args], { cwd: folder, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** Makes ws/ a repository with these files committed on main. Returns a function that runs git in it. */
export function repository(user: User, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) user.write(`ws/${name}`, text);
  const inRepository = (...args: string[]) => git(user.path('ws'), ...args);
  inRepository('init', '-q', '-b', 'main');
  inRepository('add', '.');
  inRepository('commit', '-qm', 'Start the project');
  return inRepository;
}
