import { z } from 'zod';

/** Who to tell when a job ends or needs a person. */
export const notifySchema = z.union([
  z.strictObject({
    run: z.string().trim().min(1).describe("A command, run in the job's folder with the notice on stdin."),
  }),
  z.strictObject({
    url: z.url({ protocol: /^https?$/ }).describe('A webhook, to which the notice is posted.'),
  }),
]);
