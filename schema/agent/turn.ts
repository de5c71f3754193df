/** What window assembly needs to know of an agent's earlier work. */

import type { Content, StopReason } from '../calls/reply.js';
import type { ClosingBlock } from '../calls/window.js';

export interface ToolResult {
  turn: number;
  position: number;
  state: string;
  tried: string;
  result: string;
  failed: boolean;
  doubtful: boolean;
  context?: ContextFile[] | null;
}

export interface ContextFile {
  path: string;
  text: string;
}

export interface EarlierTurn {
  closing: ClosingBlock[];
  /** Whether its window held the reply before. */
  follows: boolean;
  last: boolean;
  reply: Content;
  stopReason: StopReason;
  requests: number;
  windowTokens: number;
  replyTokens: number;
  toolCalls: ToolResult[];
}

export interface Skill {
  name: string;
  description: string;
  path: string;
}
