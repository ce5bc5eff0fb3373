import { KubeError, messageOf } from '../../../base/errors/index.js';
import type { Clock } from '../../../base/time/index.js';
import { bearerAuthorization } from '../config/headers.js';
import type { TokenFunction } from '../config/login.js';
import type { CredentialSource } from './credential.js';
import { excerpt } from './excerpt.js';
import { REREAD_MS } from './files.js';

/** The token that a function of the caller's gives. It is asked as often as a token file is read. */
export function tokenFunctionSource(getToken: TokenFunction, clock: Clock): CredentialSource {
  return async (signal) => {
    let token: unknown;
    try {
      token = await getToken({ signal });
    } catch (error) {
      // No cause is kept: an HTTP client's error carries its request, with the secret that buys the token.
      throw new KubeError('CREDENTIALS', `the token function failed (${excerpt(messageOf(error))})`);
    }
    const authorization = typeof token === 'string' && bearerAuthorization(token);
    if (!authorization) throw new KubeError('CREDENTIALS', 'the token function must give a string of one line');
    return { headers: { authorization }, staleAt: clock.date().getTime() + REREAD_MS };
  };
}
