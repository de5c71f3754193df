/** Finds the answer in a reply from a server that does not enforce an output format. */

/**
 * Drops the reasoning that open models write before their answer. Some chat templates supply the opening tag
 * themselves, so a closing tag counts alone. If the record (`shown`) has such tags itself, they are kept as content.
 */
export function withoutThinking(reply: string, shown: string): string {
  const opened = /^(?:\s*<(think|thinking)>.*?(?:<\/\1>|$))+/s.exec(reply);
  if (opened !== null)
    return shown.trimStart().startsWith(`<${opened[1]}>`) ? reply : reply.slice(opened[0].length).trim();
  return shown.includes('</think>') ? reply : reply.replace(/^.*<\/think>\s*/s, '');
}

/** Phrases that may come before a label. None of them can negate it. */
const LEAD_IN =
  /^(?:the )?(?:final )?(?:record|text|label|answer|category|classification|sentiment)(?: is:?|:) ?/;
/** What may stand between a label and the reason for it. */
const BEFORE_REASON = /^(?:$|[.,:;!](?:\s|$)|\s*\n|\s+[-–—(]|[–—]| because| since)/;
const DENIAL = /^\W*(?:no|not|false|none)\s*(?:$|[\n.,;!])/;

/** The label that a reply gives, bare or with a lead-in and a reason. Null if it gives none, or several. */
export function labelIn(reply: string, labels: string[]): string | null {
  const exact = labels.find((label) => label.toLowerCase() === reply.toLowerCase());
  if (exact !== undefined) return exact;
  const bare = (text: string): string =>
    text
      .toLowerCase()
      .replace(/[*`"“”]|(?<!\w)'|'(?!\w)|^#+ /g, '')
      .trim();
  const longestFirst = labels.toSorted((a, b) => b.length - a.length);
  for (const said of [bare(reply), bare(reply).replace(LEAD_IN, '').trim()]) {
    const label = longestFirst.find(
      (each) => said.startsWith(bare(each)) && BEFORE_REASON.test(said.slice(bare(each).length)),
    );
    if (label === undefined) continue;
    const rest = said.slice(bare(label).length);
    // A clause that ends in another label, and does not deny it, is a second answer.
    const others = labels.filter((each) => each !== label).map(bare);
    const isChanged = rest
      .split(/[\n.,:;!?()–—]| - /)
      .filter((clause) => !/\b(?:not|never|than)\b|n['’]t\b/.test(clause))
      .some((clause) => others.some((other) => ` ${clause.trim()}`.endsWith(` ${other}`)));
    return isChanged || DENIAL.test(rest) ? null : label;
  }
  return null;
}

/** The JSON in a reply, without the code fence or the words that a model may put around it. */
export function jsonIn(reply: string): string | null {
  const fenced = /```(?:json)?\s*\n([\s\S]*)```/i.exec(reply)?.[1];
  // Brackets in the middle of a sentence, as in "see [1]", or around words, as in "[Notes]", are prose.
  const opener = /(?<=^|:)[ \t]*(\{|\[(?!(?!true|false|null)\p{L}))/mu.exec(reply);
  const span =
    opener && reply.slice(opener.index, reply.lastIndexOf(opener[1] === '{' ? '}' : ']') + 1).trim();
  for (const candidate of [reply, fenced ?? '', span ?? '']) {
    try {
      JSON.parse(candidate);
      return candidate;
    } catch {}
  }
  return null;
}

/** Whether parsing this JSON would round one of its integers. */
export function hasUnsafeInteger(json: string): boolean {
  const numbers = json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, '').match(/[\d.eE+-]{16,}/g) ?? [];
  return numbers.some((digits) => /^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits)));
}
