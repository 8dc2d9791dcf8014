import { sumOf } from '@berth/base';
import type { Metrics } from '@berth/base/service';
import type { Agent } from './agent.ts';
import { LOCAL_STATES } from './driver/driver.ts';
import type { HostLoop } from './loop/host-loop.ts';

export function addAgentMetrics(agent: Agent, metrics: Metrics): void {
  const total = (count: (loop: HostLoop) => number): number => sumOf([...agent.loops.values()], count);
  metrics.labelledGauge('agent_instances', 'The instances that the driver lists.', 'state', () =>
    LOCAL_STATES.map((wanted) => [
      wanted,
      total(({ instances }) => instances.filter(({ state }) => state === wanted).length),
    ]),
  );
  metrics.gauge('agent_unknown_instances', 'Instances of another ledger or host name, which are left alone.', () =>
    total(({ unknown }) => unknown.length),
  );
  metrics.gauge('agent_failing_operations', 'Stops, resizes and cleanings whose last attempt failed.', () =>
    total(({ failingOperations }) => failingOperations),
  );
  metrics.gauge('agent_lease_seconds', 'The time until it stops its instances, unless the cell answers.', () =>
    Number.isFinite(agent.lease.leftMs) ? agent.lease.leftMs / 1000 : undefined,
  );
  metrics.trackReadiness('agent', agent);
}
