import { effect, signal } from '@preact/signals';
import { type ApiError, getJson, token } from './requests.ts';

/**
 * Whether the token is a tenant's, or undefined until that is known. No route describes a token, so one that may not
 * list the providers is taken for a tenant's. This only decides what is offered; the gateway decides what is allowed.
 */
export const isTenantToken = signal<boolean | undefined>(false);

effect(() => {
  const probed = token.value;
  isTenantToken.value = probed === null ? false : undefined;
  if (probed === null) return;
  void getJson('v1/providers?limit=1')
    .then(
      () => false,
      ({ status }: ApiError) => status === 403,
    )
    .then((isDenied) => {
      if (token.peek() === probed) isTenantToken.value = isDenied;
    });
});
