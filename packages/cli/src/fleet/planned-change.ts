import type { FleetChangeInput } from '@berth/api';
import type { Owned } from '@berth/state';
import type { FieldChange } from './fleet-settings.ts';

/**
 * The changes are one commit, so this order only keeps each of them from being refused for what a later one does: a
 * name is freed before it is taken, a zone is left before another is joined, and a parent is set before its children.
 */
export const PHASES = [
  'policy',
  'remove providers',
  'free names',
  'remove aggregates',
  'providers',
  'provider settings',
  'aggregates',
  'tenants',
  'remove tenants',
] as const;

export interface PlannedMessage {
  readonly phase: (typeof PHASES)[number];
  /** The order within the phase. */
  readonly rank?: number;
  readonly message: FleetChangeInput;
}

export interface PlannedChange {
  readonly action: 'add' | 'change' | 'adopt' | 'remove';
  readonly kind: 'provider' | 'aggregate' | 'tenant' | 'policy';
  readonly name?: string;
  readonly where?: string;
  readonly fields: readonly FieldChange[];
  readonly messages: readonly PlannedMessage[];
}

export interface PlanOptions {
  readonly owner: string;
  readonly adopt?: boolean;
  readonly prune?: boolean;
}

/** Returns the change, unless what is `present` is as the files want it. */
export function ifNeeded(
  change: Omit<PlannedChange, 'action'>,
  present: Owned | undefined,
  { owner, adopt }: PlanOptions,
): PlannedChange[] {
  if (!present) return [{ action: 'add', ...change }];
  if (change.fields.length > 0) return [{ action: 'change', ...change }];
  return adopt && present.owner !== owner ? [{ action: 'adopt', ...change }] : [];
}
