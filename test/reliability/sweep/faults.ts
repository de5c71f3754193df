/** The ways in which one operation can go wrong. */
import { databaseError, type Operation, systemError } from '../rig/taps.js';

/** What a fault can do to its trial. */
export interface Victim {
  crash(options?: { cutPower: boolean }): never;
  /** Resolves when the worker is woken, by which time it has a successor. */
  freeze(): Promise<void>;
  fill(medium: Operation['medium']): void;
}

export type Traits = Pick<Operation, 'medium' | 'changes' | 'needsRoom'> & { hasBytes: boolean };

interface Fault {
  befalls(operation: Traits): boolean;
  inflict(operation: Operation, victim: Victim): Promise<unknown>;
}

export function noRoom({ medium }: Operation): Error {
  return medium === 'file'
    ? systemError('ENOSPC', 'no space left on device, write')
    : databaseError('53100', 'could not extend file "base/5/16384": No space left on device');
}

export const FAULTS = {
  // A crash at a read leaves what one at the next change does, or a power cut at the last.
  crash: { befalls: ({ changes }) => changes, inflict: async (_, victim) => victim.crash() },
  'power cut': {
    befalls: ({ changes }) => changes,
    async inflict(operation, victim) {
      await operation.perform().catch(() => {});
      victim.crash({ cutPower: true });
    },
  },
  freeze: {
    befalls: () => true,
    inflict: (operation, victim) => operation.perform().finally(() => victim.freeze()),
  },
  'full disk': {
    befalls: ({ needsRoom }) => needsRoom,
    async inflict(operation, victim) {
      victim.fill(operation.medium);
      await operation.performHalf?.().catch(() => {});
      throw noRoom(operation);
    },
  },
  'I/O error': {
    befalls: () => true,
    async inflict({ medium }) {
      throw medium === 'file'
        ? systemError('EIO', 'i/o error')
        : databaseError('58030', 'could not read block');
    },
  },
  'short write': {
    befalls: ({ hasBytes }) => hasBytes,
    inflict: async (operation) => operation.performHalf?.(),
  },
  'lost reply': {
    befalls: ({ medium, changes }) => medium === 'database' && changes,
    async inflict(operation) {
      await operation.perform();
      throw new Error('Connection terminated unexpectedly');
    },
  },
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof FAULTS;

export function traitsOf({ medium, changes, needsRoom, performHalf }: Operation): Traits {
  return { medium, changes, needsRoom, hasBytes: performHalf !== undefined };
}

export function faultsOf(traits: Traits): FaultName[] {
  return (Object.keys(FAULTS) as FaultName[]).filter((name) => (FAULTS[name] as Fault).befalls(traits));
}
