import { z } from 'zod';
import { customNameSchema } from '../jobs/custom.js';
import { globSchema, oneOrMore, patternSchema } from './rules.js';
import { secondsSchema } from './tools.js';

const common = {
  name: z.string().min(1).optional().describe('What the check is called in reports.'),
  depends: oneOrMore(globSchema).optional().describe('More files that the agent may not change.'),
  editable: oneOrMore(globSchema).optional().describe('Files that this check should not protect by default.'),
};

export const checkSchema = z.union([
  z.strictObject({
    run: z.string().trim().min(1).describe('A command that must exit with 0.'),
    timeout: secondsSchema.optional(),
    ...common,
  }),
  z.strictObject({
    exists: oneOrMore(globSchema).describe('Each must match a file, and none of them may be empty.'),
    ...common,
  }),
  z.strictObject({
    filled: oneOrMore(globSchema).describe('Files with no placeholder, blank field or empty section.'),
    sections: z.array(z.string().min(1)).optional().describe('Headings that each file must have.'),
    placeholders: z.array(patternSchema).optional().describe('Patterns to use instead of the usual ones.'),
    ...common,
  }),
  z.strictObject({
    copied: globSchema.describe('A JSON, JSONL, YAML or Markdown file whose fields must equal their source.'),
    fields: z
      .union([z.array(z.string().min(1)).min(1), z.record(z.string(), z.string().min(1))])
      .describe("Field names, or a map from the file's names to the source's."),
    source: globSchema.optional().describe('The file that they come from. Default: the fan-out item.'),
    key: z.string().min(1).optional().describe('The field that pairs the entries of two lists.'),
    ...common,
  }),
  z.strictObject({ use: customNameSchema.describe('A custom check, by name.'), ...common }),
]);
export type Check = z.infer<typeof checkSchema>;
