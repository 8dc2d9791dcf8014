import { aggregates } from './aggregates.ts';
import { baremetal } from './baremetal.ts';
import { capabilities } from './capabilities.ts';
import { cleaning } from './cleaning.ts';
import type { Constraint } from './constraint.ts';
import { destination } from './destination.ts';
import { elsewhere } from './elsewhere.ts';
import { groupLevel } from './group-level.ts';
import { groups } from './groups.ts';
import { hosts } from './hosts.ts';
import { instanceLimit } from './instance-limit.ts';
import { ioLimit } from './io-limit.ts';
import { isolated } from './isolated.ts';
import { load } from './load.ts';
import { resourceClasses } from './resource-classes.ts';
import { status } from './status.ts';
import { tenant } from './tenant.ts';
import { topology } from './topology.ts';

/** Every constraint, in the order of a refusal's funnel: what doesn't match comes before what has no room. */
export const CONSTRAINTS: readonly Constraint[] = [
  destination,
  elsewhere,
  hosts,
  status,
  topology,
  aggregates,
  isolated,
  tenant,
  capabilities,
  groupLevel,
  resourceClasses,
  cleaning,
  baremetal,
  instanceLimit,
  ioLimit,
  load,
  groups,
];
