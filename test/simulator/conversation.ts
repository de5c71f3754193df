import { invalid } from './errors.js';
import type { Model } from './models.js';
import { type Block, blocksOf, type PromptRequest, type Turn } from './request.js';

const BLOCKS_BY_ROLE: Record<Turn['role'], readonly Block['type'][]> = {
  user: ['text', 'image', 'document', 'tool_result'],
  assistant: ['text', 'thinking', 'redacted_thinking', 'tool_use'],
  system: ['text'],
};

function checkText(blocks: Block[], where: string): void {
  for (const block of blocks) {
    if (block.type === 'text' && !/\S/.test(block.text))
      invalid(`${where}: text content blocks must contain non-whitespace text`);
    if (block.type === 'tool_result' && Array.isArray(block.content)) checkText(block.content, where);
  }
}

function checkTurn(messages: Turn[], index: number, turn: Turn, model: Model): void {
  const where = `messages.${index}`;
  const blocks = blocksOf(turn.content);
  const isPrefill = turn.role === 'assistant' && index === messages.length - 1;
  if (isPrefill && !model.prefill)
    invalid('This model does not support assistant message prefill. End with a user message.');
  if (blocks.length === 0 && !isPrefill) invalid(`${where}: all messages must have non-empty content`);
  const misplaced = blocks.find((block) => !BLOCKS_BY_ROLE[turn.role].includes(block.type));
  if (misplaced) invalid(`${where}: \`${misplaced.type}\` blocks are not allowed in ${turn.role} messages`);
  checkText(blocks, where);
  if (turn.role !== 'system') return;
  if (!model.systemMessages) invalid(`${where}: role "system" is not supported for this model.`);
  const previous = messages[index - 1]?.role;
  if (previous !== 'user' && previous !== 'system')
    invalid(`${where}: a system message must follow a user turn.`);
  if (messages[index + 1]?.role === 'user')
    invalid(`${where}: a system message must come last, or before an assistant turn.`);
}

/** Consecutive messages of one role count as one turn. */
function checkToolPairs(messages: Turn[]): void {
  const seen = new Set<string>();
  const unanswered = new Set<string>();
  const requireAnswered = (index: number): void => {
    if (unanswered.size > 0)
      invalid(
        `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${[...unanswered].join(', ')}`,
      );
  };
  for (const [index, { role, content }] of messages.entries()) {
    if (role === 'assistant' && messages[index - 1]?.role !== 'assistant') requireAnswered(index);
    for (const block of blocksOf(content)) {
      if (block.type === 'tool_use') {
        if (seen.has(block.id)) invalid(`messages.${index}: \`tool_use\` ids must be unique`);
        seen.add(block.id);
        unanswered.add(block.id);
      } else if (block.type === 'tool_result') {
        if (!unanswered.delete(block.tool_use_id))
          invalid(
            `messages.${index}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${block.tool_use_id}`,
          );
      } else if (role !== 'assistant') requireAnswered(index);
    }
  }
  requireAnswered(messages.length - 1);
}

export function checkConversation({ system, messages }: PromptRequest, model: Model): void {
  checkText(blocksOf(system), 'system');
  for (const [index, turn] of messages.entries()) checkTurn(messages, index, turn, model);
  checkToolPairs(messages);
}
