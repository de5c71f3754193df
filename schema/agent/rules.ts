import { z } from 'zod';

/** One value or a list of them. Parsing its own output again gives the same. */
export function oneOrMore<T extends z.ZodType>(one: T): z.ZodType<z.output<T>[], z.input<T> | z.input<T>[]> {
  return z
    .union([z.array(one), one])
    .transform((value) => (Array.isArray(value) ? value : [value]) as z.output<T>[]);
}

/** A path or a glob, from the workspace's root. A folder stands for all that is in it. */
export const globSchema = z
  .string()
  .min(1)
  .refine(
    (glob) => !/^[/~!]/.test(glob) && !glob.split('/').includes('..'),
    'Expected a path or a glob inside the workspace, such as migrations/ or **/*.sql',
  );

export const patternSchema = z.string().refine((pattern) => {
  try {
    return Boolean(new RegExp(pattern));
  } catch {
    return false;
  }
}, 'Expected a regular expression');

const domain = z
  .string()
  .regex(/^(\*\.)?[a-z\d-]+(\.[a-z\d-]+)*$/i, 'Expected a domain, such as example.com or *.example.com');

/** Which calls a rule is about. Every condition that is given must hold. */
const callsSchema = z.union([
  z.string().min(1).describe('A tool, an MCP server, or a name with *.'),
  z
    .strictObject({
      tool: z.string().min(1).optional().describe('A tool, an MCP server, or a name with *. Default: any.'),
      argument: oneOrMore(z.string().min(1)).optional().describe('The arguments to look at. Default: all.'),
      matches: patternSchema.optional().describe('A regular expression, which ignores case.'),
      outside: oneOrMore(domain)
        .optional()
        .describe('Holds when any mail address is in none of these domains.'),
    })
    .refine(
      (calls) => (calls.tool ?? calls.argument ?? calls.matches ?? calls.outside) !== undefined,
      'Give at least one of tool, argument, matches and outside',
    ),
]);
export type Calls = z.infer<typeof callsSchema>;

export const ruleSchema = z.union([
  z.string().trim().min(1),
  z.strictObject({
    text: z.string().trim().min(1).describe('The words that the agent is given.'),
    protect: oneOrMore(globSchema).optional().describe('Paths that may not be created, changed or removed.'),
    deny: oneOrMore(callsSchema).optional().describe('Calls that are refused.'),
    approve: oneOrMore(callsSchema).optional().describe("Calls that wait for a person's approval."),
  }),
]);
export type Rule = z.infer<typeof ruleSchema>;

/** The values of a fan-out item. Rules and checks name them as `{{ item.field }}`. */
export type Item = Readonly<Record<string, unknown>>;

export interface ListItem {
  /** As the agent is shown it. */
  text: string;
  values: Item;
}
