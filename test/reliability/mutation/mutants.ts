/** Safeguards, and how to take each out. A pattern for chaos must fit the bundle as well as the source. */
export interface Mutant {
  edit: [pattern: RegExp, replacement: string];
  /** The commands that must fail without it, with arguments that keep them short. */
  caughtBy: Partial<Record<'sweep' | 'simulation' | 'chaos', string[]>>;
}

const POWER_CUTS = 'power cut';
const SEEDS = ['--seeds=100'];

export const MUTANTS: Record<string, Mutant> = {
  'sync-lines': {
    edit: [/await file\.datasync\(\);/, ''],
    caughtBy: { sweep: ['realtime', POWER_CUTS], simulation: SEEDS },
  },
  'sync-rewrite': {
    edit: [/await sync\(folder\.scratch\(file\.path\)\)/, 'void 0'],
    caughtBy: { sweep: ['repair', POWER_CUTS], simulation: SEEDS },
  },
  'sync-folder': {
    edit: [/await sync\(folder\.path\(parent\)\)/g, 'void 0'],
    caughtBy: { sweep: ['revision', POWER_CUTS], simulation: SEEDS },
  },
  'sync-copied': {
    edit: [/await sync\(twin\);/, ''],
    caughtBy: { sweep: ['unsynced', POWER_CUTS] },
  },
  'sync-workspace': {
    edit: [/await flush\(folders\.root, changed\)/, 'void 0'],
    caughtBy: { sweep: ['command', POWER_CUTS] },
  },
  'lease-folder': {
    edit: [/(function holdsLease\(.*\{)/, '$1 return true;'],
    caughtBy: { sweep: ['realtime', 'freeze at publish 1: sync'], simulation: SEEDS },
  },
  'lease-commit': {
    edit: [/ and state = 'held' for no key update/, ' for no key update'],
    caughtBy: { sweep: ['realtime', 'freeze at stint 1: insert into blocks'] },
  },
  'lease-tool': {
    edit: [/\(await renewLease\(db, id\)\)\) throw/, 'true) throw'],
    // Frozen any sooner, a zombie may first be stopped by the renewal of its lease, which runs on a timer.
    caughtBy: { sweep: ['edits', 'freeze at useTool .*mkdir drafts', '--twice=1'] },
  },
  'resume-checkpoint': {
    edit: [/await checkpoint\w*\(ledger, jobId, job\.checkedEpoch === 0[^)]*\)/, '{ ok: true }'],
    caughtBy: {
      sweep: ['tampered'],
      simulation: SEEDS,
      chaos: ['--faults=2', '--records=400', '--tamperings=2'],
    },
  },
};
