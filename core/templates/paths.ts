import { Liquid } from 'liquidjs';

/** The step of a path that stands for any element of a list. */
export const ANY = '*';

/** Liquid computes these for any list or text. */
export const COMPUTED = ['size', 'first', 'last'];

/** `for item in list` and `assign name = value`, and `list | map: "field"`. */
const ALIAS = /\{%-?\s*(?:for|assign)\s+(\w+)\s*(in(?=\s)|=)\s*([\w.]+)[^|%]*%\}/g;

const MAPPED = /(?:\{\{-?|=)\s*([\w.]+)\s*\|\s*map:\s*["']([\w.]+)["']/g;

/** The paths into a record that a template reads, up to any step that is computed. */
export function pathsIn(template: string): string[][] {
  const liquid = new Liquid({ templates: {} });
  const aliases = new Map<string, string[]>();
  const resolve = ([head = '', ...rest]: string[]): string[] => [...(aliases.get(head) ?? [head]), ...rest];
  for (const [, name = '', how, path = ''] of template.matchAll(ALIAS))
    aliases.set(name, [...resolve(path.split('.')), ...(how === 'in' ? [ANY] : [])]);
  const read = liquid.variableSegmentsSync(template, { partials: false }).map((path) => {
    const computed = path.findIndex(Array.isArray);
    const steps = computed === -1 ? path : path.slice(0, computed);
    return steps.map((step) => (typeof step === 'number' ? ANY : String(step)));
  });
  const mapped = Array.from(template.matchAll(MAPPED), ([, path = '', field = '']) => [
    ...path.split('.'),
    ANY,
    ...field.split('.'),
  ]);
  const globals = liquid.globalVariablesSync(template, { partials: false });
  return [...read, ...mapped].map(resolve).filter(([head = '']) => globals.includes(head));
}

export function written(path: string[]): string {
  const steps = path.map((step) =>
    step === ANY ? '[…]' : /^[\p{L}_][\p{L}\p{N}_-]*$/u.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
  );
  return `{{ ${steps.join('').replace(/^\./, '')} }}`;
}
