/** Where a block of a window came from. From `tools` on, they are only an agent's. */
export const ORIGINS = [
  'system',
  'brief',
  'markup',
  'context',
  'record',
  'attachment',
  'instruction',
  'rules',
  'tools',
  'changes',
  'checks',
  'note',
  'item',
  'reply',
  'result',
  'next',
] as const;
export type Origin = (typeof ORIGINS)[number];

export interface Block {
  origin: Origin;
  text: string;
  /** For an attachment, whose size in bytes says little of its tokens. */
  size?: { tokens: number; mostTokens: number };
}

/** Stands in a frame for a string: that many of the following blocks, joined. With `json`, for what it parses to. */
export type Gap = { $blocks: Origin[]; json?: true };

/**
 * The exact request sent to the model, in the form in which it is stored. The frame is the request's JSON
 * with a gap for each long string, so calls that differ only in their text share a frame and most blocks.
 */
export interface Window {
  frame: string;
  blocks: Block[];
  /** The rest describes the frame, so that only its provider ever reads it. */
  model: string;
  maxTokens: number;
  enforcesSchema: boolean;
  /** The most tokens that the provider adds for tools and output formats. */
  hiddenTokens: number;
  /** The shortest prefix that is cached, in tokens. Null if nothing is. */
  leastCachedTokens: number | null;
}

/** A block with which an agent's window ends. `system`: it is sent in a system message, after the user's. */
export type ClosingBlock = Block & { system?: true };
