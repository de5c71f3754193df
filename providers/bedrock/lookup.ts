/** Runs AWS's chain of profiles, single sign-on and roles, in a thread whose environment is the caller's. */
import { fromNodeProviderChain } from '@aws-sdk/credential-providers';
import { FetchHttpHandler } from '@smithy/fetch-http-handler';
import { proxiedFetch } from '../../core/environment/proxy.js';
import { answerLookup } from '../cloud.js';
import type { AwsCredentials } from './credentials.js';

await answerLookup(async (): Promise<AwsCredentials> => {
  const requestHandler = new FetchHttpHandler({ customFetch: proxiedFetch as typeof fetch });
  const found = await fromNodeProviderChain({ clientConfig: { requestHandler } })();
  return {
    awsAccessKey: found.accessKeyId,
    awsSecretAccessKey: found.secretAccessKey,
    awsSessionToken: found.sessionToken,
    expiresAt: found.expiration?.getTime(),
  };
});
