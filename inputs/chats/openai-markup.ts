/** The markup that ChatGPT and Codex put in a reply for their own apps to draw. */
import { isObject } from '../../core/json.js';
import type { Reading } from '../reading.js';
import { parseOrUndefined } from '../text/json.js';
import { asObject, joined, nonBlank, replaceSpans } from './conversation.js';
import { reportUnknown } from './unknown.js';

const CITATION =
  /【[^【】†\n]{1,300}†[^【】]*】|(&#8203;|\u200b)?:contentReference\[[^\]\n]{0,40}\]\{[^}\n]{0,40}\}(&#8203;|\u200b)?/g;
/** Spans that stand for sources or pictures, and are no part of a sentence. */
const ORNAMENTS =
  /cite$|^(citation|i|image\w*|navlist|filenavlist|products?|explore_more|finance|forecast|schedule|standing)$/;
const WRITING_BLOCK = /^:::writing(?:\{.*\})?[ \t]*\n?([\s\S]*?)(?:\n?:::[ \t]*$|$(?![\s\S]))/gm;
const DIRECTIVE = /^::([a-z][a-z-]+)\{(.*)\}[ \t]*$\n?/gm;
const INLINE_DIRECTIVE = /:{1,2}codex-[a-z-]+(?:\[([^\]\n]{0,500})\])?\{[^}\n]{0,2000}\}/g;

/** A reply as it was shown: without citations, and with the words of its names, links, formulas and drafts. */
export function withoutMarkup(reply: string, reading: Reading): string {
  const text = ['oai-mem-citation', 'memory_citation']
    .reduce((rest, tag) => replaceSpans(rest, tag), reply)
    .replace(CITATION, '')
    .replace(/\ue200([^\ue200\ue201]*)\ue201/g, (_, span: string) => wordsOfSpan(span, reading))
    .replace(/[\ue200-\ue206]/g, '');
  const unwrapped = text
    .replace(WRITING_BLOCK, '$1')
    .replace(/^<\/?proposed_plan>$\n?/gm, '')
    .replace(DIRECTIVE, (_, _name, attributes: string) => wordsOfDirective(attributes))
    .replace(INLINE_DIRECTIVE, '$1');
  return unwrapped === text ? text : unwrapped.trim();
}

function wordsOfSpan(span: string, reading: Reading): string {
  const [label = '', body = ''] = span.split('\ue202');
  if (ORNAMENTS.test(label)) return '';
  if (/^(url|link\w*|video)$/.test(label)) return /^turn\d/.test(body) ? '' : body;
  const value = parseOrUndefined(body);
  if (label.endsWith('entity')) return nonBlank(Array.isArray(value) ? value[1] : asObject(value).name) ?? '';
  const widgets = label === 'genui' && isObject(value) ? Object.values(value) : [];
  const words = joined(widgets.map((widget) => nonBlank(asObject(widget).content)));
  if (words === '') reportUnknown(reading, label, span);
  return words;
}

/** A review comment is part of the answer. Other directives only draw a button, as for a commit. */
function wordsOfDirective(attributes: string): string {
  const words = ['title', 'body', 'summary'].flatMap(
    (name) =>
      new RegExp(`\\b${name}="((?:[^"\\\\]|\\\\.)*)"`).exec(attributes)?.[1]?.replaceAll('\\"', '"') ?? [],
  );
  return words.length > 0 ? `${words.join(': ')}\n` : '';
}
