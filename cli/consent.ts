import { type Consent, ConsentNeeded } from '../client/jobs/consent.js';
import { usageError } from '../core/errors.js';
import { ask, isYes } from './confirm.js';
import { note, plain } from './output.js';

/** Submits. If the job file needs consent, shows what for, gets it, and submits again with exactly that. */
export async function withConsent<T>(
  yes: boolean | undefined,
  submit: (consent: Consent) => Promise<T>,
): Promise<T> {
  try {
    return await submit([]);
  } catch (error) {
    if (!(error instanceof ConsentNeeded)) throw error;
    const shown = plain(error.message);
    if (yes) note(`${shown}\nAllowed by --yes.`);
    else {
      const answer = await ask(`${shown}\nAllow that, now and in later runs? [y/N] `);
      if (answer === null) throw error;
      if (!isYes(answer))
        throw usageError(
          error.code,
          'That was not allowed, so nothing was run.',
          'Take it out of the job file.',
        );
    }
    return submit(error.permissions);
  }
}
