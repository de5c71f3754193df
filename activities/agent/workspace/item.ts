import { fieldOf, ITEM_FIELD } from '../../../core/agent/item-fields.js';
import { escapeRegExp } from '../../../core/text/clip.js';
import type { Item } from '../../../schema/agent/rules.js';
import { escapeGlob } from './globs.js';

function textAt(item: Item | undefined, path: string): string | undefined {
  const value = path === '' ? item : fieldOf(item, path.slice(1));
  return typeof value === 'string' || value === undefined ? value : JSON.stringify(value);
}

export function missingFields(text: string, item: Item | undefined): string[] {
  return [...text.matchAll(ITEM_FIELD)].flatMap(([field, path = '']) =>
    textAt(item, path) === undefined ? [field] : [],
  );
}

export function fillText(text: string, item: Item | undefined): string {
  return text.replace(ITEM_FIELD, (field, path: string) => textAt(item, path) ?? field);
}

/** Values are escaped. A missing one becomes `*`, so that a protection covers too much rather than too little. */
export function fillGlob(glob: string, item: Item | undefined): string {
  return glob.replace(ITEM_FIELD, (_, path: string) => escapeGlob(textAt(item, path) ?? '') || '*');
}

export function fillPattern(pattern: string, item: Item | undefined): string {
  return pattern.replace(ITEM_FIELD, (_, path: string) => {
    const text = textAt(item, path);
    return text === undefined ? '.*' : escapeRegExp(text);
  });
}

/** Values travel in variables, so the shell never parses them. Each is one word, inside quotes or not. */
export function fillCommand(
  command: string,
  item: Item | undefined,
): { command: string; env: Record<string, string> } {
  const env: Record<string, string> = {};
  const filled = command.replace(ITEM_FIELD, (_, path: string, offset: number) => {
    const name = `STINT_ITEM_${Object.keys(env).length + 1}`;
    env[name] = (textAt(item, path) ?? '').replaceAll('\0', '');
    const quote = openQuote(command.slice(0, offset));
    return `${quote}"\${${name}}"${quote}`;
  });
  return { command: filled, env };
}

/** The quote that is open at the end of the text. Quoting starts afresh inside $( ). */
function openQuote(text: string): string {
  const outer: string[] = [];
  let quote = '';
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === quote) quote = '';
    else if (quote === "'") continue;
    else if (character === '\\') at++;
    else if (character === '(' && (quote === '' || text[at - 1] === '$')) {
      outer.push(quote);
      quote = '';
    } else if (quote === '' && character === ')') quote = outer.pop() ?? '';
    else if (quote === '' && `"'`.includes(character)) quote = character;
  }
  return quote;
}
