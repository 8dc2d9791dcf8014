// Checks results against the dataset alone. It shares no code with Berth, so a bug there can't also hide here.
import { isDeepStrictEqual } from 'node:util';
import type { Dataset, Group, Host, NumaNode, Size, Vm } from './huawei.ts';

const MEGABYTES_PER_GIGABYTE = 1024;

/** The fields of a result that the check reads. */
export interface Answer {
  readonly id: string;
  readonly status: string;
  readonly placements?: ReadonlyArray<{
    readonly host: string;
    readonly allocations: Readonly<Record<string, Readonly<Record<string, number>>>>;
  }>;
}

export interface CheckResult {
  readonly placed: number;
  readonly refused: number;
  readonly violations: readonly string[];
}

interface PlacedVm {
  readonly vm: Vm;
  readonly host: Host;
}

export function checkAnswers({ hosts, vms }: Dataset, answers: readonly Answer[]): CheckResult {
  const usage = new UsageTracker(hosts);
  const answersById = new Map(vms.map(({ name }): [string, Answer[]] => [name, []]));
  const violations: string[] = [];
  const refused: Vm[] = [];
  let placed = 0;
  for (const answer of answers) {
    if (!answersById.get(answer.id)?.push(answer)) violations.push(`${answer.id} was answered, but never asked`);
  }
  for (const vm of vms) {
    const [answer, ...more] = answersById.get(vm.name) ?? [];
    if (more.length > 0) violations.push(`${vm.name} was answered ${more.length + 1} times`);
    if (answer?.status === 'placed') {
      placed += 1;
      violations.push(...usage.add(vm, answer));
    } else if (answer?.status === 'refused') refused.push(vm);
    else violations.push(`${vm.name} was ${answer ? `answered ${answer.status}` : 'not answered'}`);
  }
  violations.push(...usage.overCapacity());
  // No VM is released, so a VM that fits at the end also fitted when it was refused.
  for (const vm of refused) {
    const host = hosts.find((each) => usage.admits(vm, each));
    if (host) violations.push(`${vm.name} was refused, but fits on ${host.name}`);
  }
  return { placed, refused: refused.length, violations };
}

/** Sums the placements by NUMA node and by group. */
class UsageTracker {
  readonly #hosts: ReadonlyMap<string, Host>;
  readonly #used = new Map<NumaNode, Size>();
  readonly #members = new Map<string, PlacedVm[]>();

  constructor(hosts: readonly Host[]) {
    this.#hosts = new Map(hosts.map((host) => [host.name, host]));
  }

  /** Records a placement and returns its violations. */
  add(vm: Vm, { placements = [] }: Answer): string[] {
    const [placement] = placements;
    const host = placement && this.#hosts.get(placement.host);
    if (!host || placements.length > 1) return [`${vm.name} is not on exactly one known host`];
    const share = shareOf(vm);
    const nodes = host.nodes.filter(({ name }) => name in placement.allocations);
    const amounts = { VCPU: share.cores, MEMORY_MB: share.gigabytes * MEGABYTES_PER_GIGABYTE };
    const expected = Object.fromEntries(nodes.map(({ name }) => [name, amounts]));
    if (nodes.length !== vm.nodeCount || !isDeepStrictEqual(placement.allocations, expected))
      return [`${vm.name} did not get an equal share of ${vm.nodeCount} of the nodes of ${host.name}`];
    for (const node of nodes) this.#used.set(node, sum([this.#usedOn(node), share]));
    const { group } = vm;
    if (!group) return [];
    const conflicting = this.#conflictingMember(group, host);
    this.#members.set(group.name, [...(this.#members.get(group.name) ?? []), { vm, host }]);
    return conflicting ? [`${vm.name} and ${conflicting.vm.name} break the rule of ${group.name}`] : [];
  }

  /** One violation for each host or NUMA node that is over capacity. */
  overCapacity(): string[] {
    const overrun = [...this.#hosts.values()].flatMap((host) => [
      ...(fits(sum(host.nodes.map((node) => this.#usedOn(node))), sum(host.nodes)) ? [] : [host]),
      ...host.nodes.filter((node) => !fits(this.#usedOn(node), node)),
    ]);
    return [...new Set(overrun.map(({ name }) => `${name} is over capacity`))];
  }

  admits(vm: Vm, host: Host): boolean {
    const fitting = host.nodes.filter((node) => fits(sum([this.#usedOn(node), shareOf(vm)]), node));
    return fitting.length >= vm.nodeCount && !(vm.group && this.#conflictingMember(vm.group, host));
  }

  /** A member of the group that rules out this host. */
  #conflictingMember({ name, strategy, domain }: Group, host: Host): PlacedVm | undefined {
    return this.#members.get(name)?.find((member) => {
      if (strategy === 'affinity') return member.host.rack !== host.rack;
      if (strategy === 'anti-affinity') return member.host === host;
      return member.host.rack === host.rack && member.vm.group?.domain !== domain;
    });
  }

  #usedOn(node: NumaNode): Size {
    return this.#used.get(node) ?? { cores: 0, gigabytes: 0 };
  }
}

function shareOf({ cores, gigabytes, nodeCount }: Vm): Size {
  return { cores: cores / nodeCount, gigabytes: gigabytes / nodeCount };
}

function sum(sizes: readonly Size[]): Size {
  return {
    cores: sizes.reduce((total, { cores }) => total + cores, 0),
    gigabytes: sizes.reduce((total, { gigabytes }) => total + gigabytes, 0),
  };
}

function fits(size: Size, capacity: Size): boolean {
  return size.cores <= capacity.cores && size.gigabytes <= capacity.gigabytes;
}
