import type { Load } from '@berth/api';
import { type Steps, sumOf } from '@berth/base';
import { type Fleet, isCool, isHot, reportedLoadOf, sumOfLoads, sustainedLoadTime } from '@berth/state';
import type { FleetLoad, HostLoad, InstanceSize } from './fleet-load.ts';
import type { MovableInstance } from './move-plan.ts';

/** The classes whose allocations cause each kind of load. */
const CLASSES: Record<keyof Load, readonly string[]> = { cpu: ['VCPU', 'PCPU'], memory: ['MEMORY_MB'] };

/** One kind of load on one host, before the plan. `total` is the hardware, without overcommit. */
interface Measure {
  readonly load: number;
  readonly total: number;
  readonly allocated: number;
}

interface HostMeasures extends Record<keyof Load, Measure> {
  readonly instances: number;
  /** No move has changed the host since its load was measured. */
  readonly isCurrent: boolean;
  expected: Required<Load>;
}

/**
 * The hosts' measured loads, as the plan's moves are expected to change them. Instances are not measured, so each is
 * taken to cause its share of its host's load.
 */
export class MeasuredLoad {
  readonly #fleet: Fleet;
  readonly #hosts = new Map<HostLoad, HostMeasures>();
  /** The hosts to relieve. */
  readonly sources = new Set<HostLoad>();

  private constructor(fleet: Fleet) {
    this.#fleet = fleet;
  }

  static *measure(loads: FleetLoad, isAutomatic: boolean, fleet: Fleet): Steps<MeasuredLoad> {
    const measured = new MeasuredLoad(fleet);
    const inMoves = new Set(fleet.irregularInstances().flatMap(({ host, move }) => (move ? [host, move.host] : [])));
    for (const each of loads.all) {
      const { root } = each.host;
      const [cpu, memory] = [measureOf(each, 'cpu'), measureOf(each, 'memory')];
      const isCurrent = root.load?.movedAt === undefined && !inMoves.has(root.name);
      const expected = { cpu: cpu.load, memory: memory.load };
      measured.#hosts.set(each, { cpu, memory, instances: each.instances, isCurrent, expected });
      const isDue = isAutomatic ? sustainedLoadTime(root, fleet.policy) <= fleet.time : isHot(root.load, fleet.policy);
      if (isDue && isCurrent) measured.sources.add(each);
      yield;
    }
    return measured;
  }

  /** Those that report a high load, and are expected to keep it. */
  get hotHosts(): number {
    const { policy } = this.#fleet;
    return sumOf(this.#hosts, ([{ host }, { expected }]) =>
      Number(isHot(host.root.load, policy) && isHot(expected, policy)),
    );
  }

  expectedOn(host: HostLoad): Required<Load> {
    return this.#of(host).expected;
  }

  isCurrent(host: HostLoad): boolean {
    return this.#of(host).isCurrent;
  }

  /** The load that the instance causes where it is, or would cause on another host. */
  causedBy({ from, size }: MovableInstance, on = from): Required<Load> {
    const [source, destination] = [this.#of(from), this.#of(on)];
    const estimate = (kind: keyof Load): number => {
      const { load, total, allocated } = source[kind];
      const share = allocated > 0 ? amountIn(size, kind) / allocated : 1 / Math.max(1, source.instances);
      return load * share * (total > 0 && destination[kind].total > 0 ? total / destination[kind].total : 1);
    };
    return { cpu: estimate('cpu'), memory: estimate('memory') };
  }

  staysCool(movable: MovableInstance, to: HostLoad): boolean {
    return isCool(sumOfLoads(this.expectedOn(to), this.causedBy(movable, to)), this.#fleet.policy);
  }

  count(movable: MovableInstance, to: HostLoad, delta: 1 | -1): void {
    const [source, destination] = [this.#of(movable.from), this.#of(to)];
    source.expected = sumOfLoads(source.expected, this.causedBy(movable), delta > 0 ? -1 : 1);
    destination.expected = sumOfLoads(destination.expected, this.causedBy(movable, to), delta);
  }

  #of(host: HostLoad): HostMeasures {
    return this.#hosts.get(host) as HostMeasures;
  }
}

/** A host that reports no load is taken to use all that is allocated on it. */
function measureOf({ host, usage }: HostLoad, kind: keyof Load): Measure {
  const allocated = sumOf(CLASSES[kind], (name) => usage.get(name)?.used ?? 0);
  const total = sumOf(host.providers, ({ supplies }) => sumOf(CLASSES[kind], (name) => supplies.get(name)?.total ?? 0));
  const reported = reportedLoadOf(host.root);
  return { total, allocated, load: reported ? (reported[kind] ?? 0) : allocated / (total || 1) };
}

function amountIn(size: InstanceSize, kind: keyof Load): number {
  return sumOf(size, ([name, amount]) => (CLASSES[kind].includes(name) ? amount : 0));
}
