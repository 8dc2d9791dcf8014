import { signal } from '@preact/signals';

const KEY = 'berth.token';

/** It is kept for this tab only, and is never part of an address. */
export const token = signal(sessionStorage.getItem(KEY));

/** The gateway has answered 401 to the present token, or to the lack of one. */
export const tokenRefused = signal(false);

export function setToken(value: string | null): void {
  if (value === null) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, value);
  token.value = value;
  tokenRefused.value = false;
}
