/** Tells what a person typed to Codex from what Codex put in their turn. */
import { parseOrUndefined } from '../text/json.js';
import { asObjects, joined, nonBlank } from './conversation.js';

const INJECTED_TAG =
  /^(\w+_(instructions|context|notification|reminder)|external_\w+|permissions|recommended_plugins|turn_aborted|skill|user_shell_command|user_action|hook_prompt|image|audio|heartbeat|realtime_\w+|app-context|in-app-browser-context)$/i;
const INJECTED_TEXT =
  /^(# AGENTS\.md instructions|<\/(image|audio)>$|Warning: (The maximum number of unified exec|apply_patch was requested via|Your account was flagged)|Another language model started to solve this problem|The next image (shows|is untrusted))/;
/** The app and the editor extension put files, tabs and selections under headings such as these, above the request. */
const WRAPPER =
  /^(##? (Context from my IDE|.* by the user:|Selected text:|(Diff|Browser) comments:|Response annotations:|In app browser:|Chrome tabs:|MCP app context:|Failing PR checks:|Pull request .*:|Prior conversation with Codex:|Referenced .*:|Code review guidelines:|Review findings:|My request( for Codex)?:))/;
const REQUEST = /^## My request(?: for Codex)?:/m;
/** What the person wrote on a line of a diff or a part of a page. */
const COMMENT = /^Comment:\n([\s\S]*?)(?=^##? |^<[a-z-]+[ >]|$(?![\s\S]))/gm;

/** What the person typed of one block of a user's turn; '' if none of it. */
export function promptOf(block: string): string {
  let text = block.trimStart();
  const kept: string[] = [];
  for (let tag = openingTagOf(text); tag !== undefined; tag = openingTagOf(text)) {
    const end = text.toLowerCase().indexOf(`</${tag.toLowerCase()}`);
    const words = wordsInside(tag, end === -1 ? '' : text.slice(text.indexOf('>') + 1, end));
    if (words === undefined) break;
    kept.push(words);
    text = end === -1 ? '' : text.slice(end).replace(/^[^>]*>?\s*/, '');
  }
  if (INJECTED_TEXT.test(text)) return joined(kept);
  const request = WRAPPER.test(text) || kept.length > 0 ? REQUEST.exec(text) : null;
  if (request === null) return kept.length === 0 ? block : joined([...kept, text.trim()]);
  const comments = [...text.slice(0, request.index).matchAll(COMMENT)].map(([, comment]) => comment?.trim());
  return joined([...kept, ...comments, text.slice(request.index + request[0].length).trim()]);
}

/** The name of the one element that is the whole text, if it is named as Codex names the blocks that it injects. */
export function wrappingTagOf(text: string): string | undefined {
  const tag = openingTagOf(text.trim());
  return tag !== undefined && /[_-]/.test(tag) && text.trim().endsWith(`</${tag}>`) ? tag : undefined;
}

function openingTagOf(text: string): string | undefined {
  return /^<([a-z][\w-]*)[\s>]/i.exec(text)?.[1];
}

/** The person's words inside an element of Codex's. Undefined if the element is not one of those. */
function wordsInside(tag: string, body: string): string | undefined {
  if (tag === 'send_user_message_question_reply')
    return joined(
      asObjects([parseOrUndefined(body.trim()) ?? null].flat()).map(({ answer }) => nonBlank(answer)),
    );
  if (tag === 'realtime_delegation' && !body.includes('transcript_tail_flush')) {
    const spoken = /<input>([^<]*)/.exec(body)?.[1] ?? '';
    return spoken.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
  }
  if (!INJECTED_TAG.test(tag)) return undefined;
  return nonBlank(parseOrUndefined(/^\nUser set the goal: (".*")$/m.exec(body)?.[1] ?? 'null')) ?? '';
}
