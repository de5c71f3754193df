import type { Block } from '../window.js';

/** A block with which an agent's window ends. `system`: it is sent in a system message, after the user's. */
export type ClosingBlock = Block & { system?: true };
