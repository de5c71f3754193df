/** Markup. Only `html` makes it, so text from a user or a model is escaped unless it is wrapped on purpose. */
export class Html {
  readonly markup: string;

  /** For constants of our own, such as a style sheet. Never for anything read from the ledger. */
  constructor(markup: string) {
    this.markup = markup;
  }
}

/** Null, undefined and false leave nothing. */
export type Content = Html | string | number | null | undefined | false | Content[];

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
};
/** Controls, and the marks that reverse the text around them. */
const UNSHOWN = /(?![\n\t\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

function render(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === null || content === undefined || content === false) return '';
  return String(content)
    .toWellFormed()
    .replace(UNSHOWN, '\ufffd')
    .replace(/[&<>"']/g, (character) => ENTITIES[character] ?? '');
}

/** Values are safe as text and in quoted attributes; not in a URL, a style or a script. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(strings.reduce((markup, string, at) => markup + render(values[at - 1]) + string));
}
