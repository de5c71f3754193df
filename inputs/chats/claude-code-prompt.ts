/** Tells what a person typed to Claude Code from what the software or another agent put in their turn. */
import { isObject } from '../../core/json.js';
import type { Json } from '../../schema/json.js';
import type { JsonObject } from '../text/json.js';
import { asObject, asObjects, joined, nonBlank, replaceSpans, toolText } from './conversation.js';

const INJECTED =
  /^\s*(<(local-command-|bash-std|(task|bash|agent)-notification|[a-z-]+-hook>|(teammate|cross-session|agent)-message|channel source=|scheduled-task|tick>)|\[Request interrupted|\[SYSTEM NOTIFICATION|Caveat: The messages below were generated|Another Claude session sent a message|The coordinator sent a message|Stop hook feedback:|This session is being continued from a previous conversation|Base directory for this skill:)/;
const INJECTED_SPANS = [
  'system-reminder',
  'ide_opened_file',
  'ide_selection',
  'ide_diagnostics',
  'uploaded_files',
];
const REFUSAL =
  /^(The user doesn't want to (proceed|take this action)|Permission for this tool use was denied)/;
const REASON =
  /(?:the user said|reason for the rejection):\s*([\s\S]*?)(?:\n\nNote: The user's next message[\s\S]*)?$/;

/** Origins of turns that may be typed. The last two say nothing either way, so the text decides. */
export const TYPED_ORIGINS = ['human', 'composer', 'bridge', 'sdk', 'unclassified'];
export const OTHER_ORIGINS =
  /^(task-notification|scheduled-trigger|peer.*|projects-relay|channel|coordinator|observer.*|auto-continuation|slack-ping|plugin)$/;

export function textsOf(content: Json | undefined): (string | undefined)[] {
  if (!Array.isArray(content)) return [nonBlank(content)];
  return content.map((block) =>
    isObject(block) && block.type === 'text' ? nonBlank(block.text) : undefined,
  );
}

/** What the person typed, or '' if they typed none of it. */
export function promptOf(content: Json | undefined): string {
  return joined(
    textsOf(content).map((written = '') => {
      const text = INJECTED_SPANS.reduce((rest, tag) => replaceSpans(rest, tag), written);
      if (INJECTED.test(text)) return '';
      const inside = (tag: string): string =>
        text.split(`<${tag}>`, 2)[1]?.split(`</${tag}>`, 1)[0]?.trim() ?? '';
      if (/^\s*<bash-input>/.test(text)) return `!${inside('bash-input')}`;
      if (/^\s*<user-memory-input>/.test(text)) return inside('user-memory-input');
      if (!/^\s*<command-(name|message|args)>/.test(text)) return withoutPasteTags(text);
      const name = inside('command-name').replace(/^\/?(?=.)/, '/');
      return `${name} ${withoutPasteTags(inside('command-args'))}`.trim();
    }),
  );
}

function withoutPasteTags(text: string): string {
  const pasted = text.replace(/<pasted_content( id="[^"]*")?>\n?|\n?<\/pasted_content( id="[^"]*")?>/g, '');
  return pasted === text ? text : pasted.trim();
}

/** What the person typed into a tool's prompt, which is stored as the tool's result: a reason to refuse, or an answer. */
export function typedIntoTool(line: JsonObject): string {
  const reasons = asObjects(asObject(line.message).content).map((block) => {
    const result =
      block.type === 'tool_result' ? replaceSpans(toolText(block.content), 'system-reminder') : '';
    const reason =
      block.is_error !== false && REFUSAL.test(result) ? REASON.exec(result)?.[1]?.trim() : undefined;
    // The button "Chat about this" sends a reason that the software wrote.
    return reason?.startsWith('The user wants to clarify') ? undefined : reason;
  });
  const { questions, answers, annotations } = asObject(line.toolUseResult ?? line.tool_use_result);
  // An option that was picked is in the model's words.
  const labels = asObjects(questions).flatMap(({ options }) => asObjects(options).map(({ label }) => label));
  const typed = Object.values(questions === undefined ? {} : asObject(answers))
    .map(nonBlank)
    .filter(
      (answer) => !labels.includes(answer) && !answer?.split(', ').every((part) => labels.includes(part)),
    );
  const notes = Object.values(asObject(annotations)).map((annotation) =>
    nonBlank(asObject(annotation).notes),
  );
  // Refusing several calls at once repeats the reason for each.
  return joined([...new Set(reasons), ...typed, ...notes]);
}
