import type { Definition } from '@berth/api';
import { type Fleet, needsOf } from '@berth/state';
import { Engine } from './engine.ts';

export function refusalOf(fleet: Fleet, definition: Definition, count = 1) {
  const result = new Engine(fleet).findOrExplain(needsOf(definition), count);
  return 'reason' in result ? result.reason : undefined;
}

export function outcomeOf(fleet: Fleet, definition: Definition, count = 1): string {
  return refusalOf(fleet, definition, count)?.code ?? 'placed';
}
