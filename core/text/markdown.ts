/** Users' text on one line, with no control character that a terminal or an editor would act on. */
export function oneLine(text: string): string {
  return text
    .toWellFormed()
    .replace(/[\s\u0085]+/g, ' ')
    .replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '\ufffd')
    .trim();
}

/**
 * Users' text as one line of Markdown that renders as that text: no link, image, HTML or emphasis.
 * Output formats that have been released depend on these exact bytes.
 */
export function markdownText(text: string): string {
  return oneLine(text).replace(/[\\`*[\]<|~]|&(?=#?\w+;)|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])/g, '\\$&');
}

/** The same for the Temporal UI, which also renders what lies between two dollar signs as mathematics. */
export function dashboardText(text: string): string {
  return markdownText(text).replaceAll('$', '\\$');
}
