import { effect, signal } from '@preact/signals';
import { token } from './requests.ts';
import { poll } from './use-polling.ts';

/**
 * Whether the token is a tenant's, or undefined until that is known. No route describes a token, so one that may not
 * list the providers is taken for a tenant's. This only decides what is offered; the gateway decides what is allowed.
 */
export const isTenantToken = signal<boolean | undefined>(false);

effect(() => {
  isTenantToken.value = token.value === null ? false : undefined;
  if (token.value === null) return undefined;
  const stop = new AbortController();
  void poll('v1/providers?limit=1', {}, stop.signal, ({ data, failure }) => {
    // Without an answer, it asks again.
    if (!data && failure?.status === undefined) return;
    isTenantToken.value = failure?.status === 403;
    stop.abort();
  });
  return () => stop.abort();
});
