import { type Outcome, refused } from '@berth/contracts';

export function unknownProvider(name: string): Outcome {
  return refused('unknown-provider', `no provider named ${name} has reported its inventory`);
}
