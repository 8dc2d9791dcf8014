// How many more hosts a demand needs. Each number is tried on a copy of the cell, with the real services.
import {
  didYouMean,
  type LevelSurvival,
  type PolicySettings,
  type Reason,
  type ReasonCode,
  type Result,
  spareLossOf,
} from '@berth/api';
import { groupBy, runAtOnce } from '@berth/base';
import { failureLevelsOf, survivalCoversAll, survivalOf } from '@berth/engine';
import type { FleetEntity } from '@berth/state';
import type { Snapshot } from '@berth/state/backup';
import { fleetOf } from './cell-state.ts';
import { copiesOf, type Layout } from './new-hosts.ts';
import { runScenario } from './scenario.ts';
import type { Step } from './steps.ts';
import { type VirtualClusterOptions, withVirtualCluster } from './virtual-cluster.ts';

/** More hosts may mend these. */
const FOR_LACK_OF_HOSTS: readonly ReasonCode[] = ['no-capacity', 'no-match', 'search-limit', 'preempted', 'timeout'];

export interface HostPlanRequest extends Omit<Layout, 'loss'> {
  readonly like: string;
  readonly demand: readonly Step[];
  /** By default, what the cell's policy `spare` says. */
  readonly survive?: { readonly level: string; readonly count: number };
  readonly max: number;
}

/** What one number of hosts leaves unmet. */
export interface Shortage {
  readonly hosts: number;
  /** The first request that was not placed, or the first workload that was evicted for one. */
  readonly unmet?: Pick<Result, 'workload' | 'tenant' | 'status' | 'reason'>;
  readonly survival?: LevelSurvival;
}

/** The output of `berth plan --json`. */
export interface HostPlan {
  readonly like: string;
  /** How many more are needed. It is left out if no number up to the maximum is enough. */
  readonly hosts?: number;
  /** Where they go, by their topology above the racks. */
  readonly domains: ReadonlyArray<{
    readonly topology: Readonly<Record<string, string>>;
    readonly hosts: number;
    readonly racks: number;
  }>;
  /** Set if that number is enough only if the policy `spare` guides the placement, and the cell's own would not. */
  readonly needsSpareRoom?: true;
  readonly covers: 'all' | 'non-preemptible';
  readonly survival?: LevelSurvival;
  /** Why one host fewer is not enough, or else the most that were tried. */
  readonly shortage?: Shortage;
}

export class HostPlanError extends Error {}

/** Doubles the number until it is enough, and then halves the interval. */
export async function planHosts(
  snapshot: Snapshot,
  request: HostPlanRequest,
  options: VirtualClusterOptions & { readonly onTry?: (hosts: number) => void } = {},
): Promise<HostPlan> {
  const { like, demand, max } = request;
  const fleet = fleetOf(snapshot, options.plugins);
  const model = fleet.hosts.get(like);
  if (!model) throw new HostPlanError(`there is no host ${like}${didYouMean(like, fleet.hosts.keys())}`);
  const { spare } = fleet.policy;
  const survive = request.survive ?? (spare && spareLossOf(fleet.policy));
  if (request.survive && survive && survive.level !== 'host' && !model.domains.has(survive.level))
    throw new HostPlanError(`${like} is in no ${survive.level}${didYouMean(survive.level, failureLevelsOf(fleet))}`);
  const added = (hosts: number): FleetEntity[] => copiesOf(model, hosts, fleet, { ...request, loss: survive });
  // The demand is placed so as to keep the room, and work that counts for survival now still does.
  const keeping = survive && { ...fleet.settings, spare: survive, preemption: !survivalCoversAll(fleet) };
  const attempt = (hosts: number, policy: PolicySettings = keeping ?? fleet.settings): Promise<Shortage> => {
    options.onTry?.(hosts);
    const entities = snapshot.entities.filter(({ type }) => type !== 'policy');
    const from = { ...snapshot, entities: [...entities, { type: 'policy', policy } as const, ...added(hosts)] };
    return withVirtualCluster({ ...options, from }, async (cluster) => {
      // What waits now takes its room first, and is no part of the demand.
      await cluster.startAll();
      cluster.takeNotifications();
      let unmet: Shortage['unmet'];
      for await (const event of runScenario(demand, cluster)) {
        if (event.kind === 'result') unmet ??= unmetBy(event.result, event.where);
        if (unmet) return { hosts, unmet };
      }
      await cluster.startAll();
      const after = survive && fleetOf(await cluster.snapshot(), options.plugins);
      return { hosts, survival: after && runAtOnce(survivalOf(after, survive.level, survive.count)) };
    });
  };
  let [tooFew, enough]: Array<Shortage | undefined> = [];
  for (let hosts = 0; ; ) {
    const outcome = await attempt(hosts);
    if (isEnough(outcome)) enough = outcome;
    else tooFew = outcome;
    const { code } = (tooFew?.unmet?.reason ?? { code: 'no-capacity' }) as Reason;
    const least = (tooFew?.hosts ?? -1) + 1;
    if (enough ? least === enough.hosts : least > max || !FOR_LACK_OF_HOSTS.includes(code)) break;
    hosts = enough ? Math.floor((least + enough.hosts) / 2) : Math.min(max, Math.max(1, 2 * hosts));
  }
  const needsSpareRoom = enough && request.survive && !isEnough(await attempt(enough.hosts, fleet.settings));
  return {
    like,
    hosts: enough?.hosts,
    domains: domainsOf(added(enough?.hosts ?? 0)),
    needsSpareRoom: needsSpareRoom || undefined,
    covers: survivalCoversAll(fleet) ? 'all' : 'non-preemptible',
    survival: enough?.survival,
    shortage: tooFew,
  };
}

function isEnough({ unmet, survival }: Shortage): boolean {
  return !unmet && survival?.survives !== false;
}

function domainsOf(entities: readonly FleetEntity[]): HostPlan['domains'] {
  const places = entities
    .filter((entity) => entity.type === 'provider')
    .map(({ topology: { rack, ...topology } = {} }) => ({ rack, topology }));
  return [...groupBy(places, ({ topology }) => JSON.stringify(topology)).values()].map((all) => ({
    topology: all[0]?.topology ?? {},
    hosts: all.length,
    racks: new Set(all.flatMap(({ rack }) => rack ?? [])).size,
  }));
}

/** Only the results of the demand's own messages have a location. */
function unmetBy({ workload, tenant, status, reason }: Result, where: string | undefined): Shortage['unmet'] {
  if (status === 'invalid' && where) throw new HostPlanError(`${where}: ${reason?.message}`);
  const isUnmet = where
    ? status === 'refused' || status === 'waiting'
    : status === 'evicted' && reason?.code === 'preempted';
  return isUnmet ? { workload, tenant, status, reason } : undefined;
}
