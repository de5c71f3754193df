import { z } from 'zod';
import { hooksSchema } from './custom.js';
import { notifySchema } from './notify.js';
import { askingSchema, limitsSchema, readingSchema } from './options.js';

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
  return `${JSON.stringify(z.toJSONSchema(jobFileSchema, { io: 'input', target: 'draft-7' }), null, 2)}\n`;
}
