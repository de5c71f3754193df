import { z } from 'zod';
import { hooksSchema } from '../jobs/custom.js';
import { limitsSchema } from '../jobs/limits.js';
import { notifySchema } from '../jobs/notify.js';
import { askingSchema, labelsSchema, readingSchema } from '../jobs/options.js';

/** A batch's job file. It cannot name an endpoint, so a file from elsewhere cannot send records elsewhere. */
export const jobFileSchema = z
  .strictObject({
    $schema: z.string().optional(),
    kind: z.literal('batch').optional(),
    ...askingSchema.shape,
    input: readingSchema.optional(),
    limits: limitsSchema.optional(),
    notify: notifySchema.optional(),
    hooks: hooksSchema.optional(),
  })
  .meta({ title: 'Stint job file' });

/** For editors. `npm run schema` writes it to docs/job.schema.json. */
export function jobFileJsonSchema(): string {
  // A file of labels is read before the job file is checked, so only editors meet its name.
  const override = ({
    zodSchema,
    jsonSchema,
  }: {
    zodSchema: unknown;
    jsonSchema: z.core.JSONSchema.BaseSchema;
  }): void => {
    if (zodSchema === labelsSchema)
      jsonSchema.anyOf?.push({ type: 'string', pattern: '^@', description: 'A file of labels.' });
  };
  return `${JSON.stringify(z.toJSONSchema(jobFileSchema, { io: 'input', target: 'draft-7', override }), null, 2)}\n`;
}
