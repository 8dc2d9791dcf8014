import { aggregates, isolated, tenant } from './aggregates.ts';
import { capabilities } from './capabilities.ts';
import type { Constraint } from './constraint.ts';
import { groupLevel, groups } from './groups.ts';
import { instanceLimit, ioLimit, load } from './host-limits.ts';
import { destination, elsewhere, hosts } from './host-lists.ts';
import { baremetal, cleaning, status } from './host-status.ts';
import { poolShares } from './pool-shares.ts';
import { resourceClasses } from './resource-classes.ts';
import { topology } from './topology.ts';

/**
 * The built-in constraints; add a new one here. The engine, the solver and placement-state's check all read this list.
 * Its order is the order of a refusal's funnel, with the `match` constraints before the `room` constraints.
 */
export const CONSTRAINTS: readonly Constraint[] = [
  destination,
  elsewhere,
  hosts,
  // The later ones name hosts and aggregates in their reasons, so this first removes those of other tenants.
  tenant,
  status,
  topology,
  aggregates,
  isolated,
  capabilities,
  poolShares,
  groupLevel,
  resourceClasses,
  cleaning,
  baremetal,
  instanceLimit,
  ioLimit,
  load,
  groups,
];
