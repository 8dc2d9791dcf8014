import { isObject } from '@berth/contracts';
import type { Draft, Source } from './source.ts';

/** The providers in a file, such as bare-metal nodes and storage pools, which can't run a reporter themselves. */
export function listedProviders(read: () => Promise<readonly Draft[]>): Source {
  return async () => {
    const drafts = await read();
    // A file that is being rewritten is empty for a moment, which must not withdraw anything.
    if (drafts.length === 0) throw new Error('the provider file lists no providers');
    return { drafts: drafts.map(withDefaultType) };
  };
}

function withDefaultType({ value, where }: Draft): Draft {
  return { value: isObject(value) ? { type: 'provider.inventory', ...value } : value, where };
}
