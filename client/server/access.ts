import { statSync } from 'node:fs';
import { isWithin } from '../../core/environment/paths.js';
import { usageError } from '../../core/errors.js';
import { type Registry, readRegistry } from '../agent/registry.js';
import { canonical, requireWritable } from '../jobs/folders.js';

/** The folders and agents that an operator makes available to API callers. All paths are canonical. */
export interface ServerAccess {
  /** Each batch's output folder is made in this one, and named after the job. */
  out: string;
  /** The only folder whose files callers may name. */
  root: string | null;
  agents: Registry;
}

/** Needs no services. `home` is where Stint keeps its own state. */
export function readServerAccess(
  given: { out: string; root?: string; agents?: string },
  home: string,
): ServerAccess {
  // An unset shell variable must not open the working folder to callers.
  if ([given.out, given.root, given.agents].includes(''))
    throw usageError('bad-usage', 'The name of a folder is empty.', 'Check --out, --root and --agents.');
  const out = canonical(given.out);
  requireWritable(out);
  return {
    out,
    root: given.root === undefined ? null : requireRoot(canonical(given.root), out, canonical(home)),
    agents: given.agents === undefined ? new Map() : readRegistry(given.agents, home),
  };
}

function requireRoot(root: string, out: string, home: string): string {
  const refuse = (why: string): Error =>
    usageError('bad-root', `${root} ${why}.`, 'Name another folder with --root.');
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) throw refuse('is not a folder');
  if (isWithin(root, home) || isWithin(home, root))
    throw refuse(`would let callers read Stint's own state (${home})`);
  if (isWithin(out, root)) throw refuse('is within --out, which is never read as input');
  return root;
}
