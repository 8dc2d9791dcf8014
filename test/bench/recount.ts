// Checks answers against the data alone. It shares no code with Berth, so that a mistake there can't hide here too.
import { isDeepStrictEqual } from 'node:util';
import type { Dataset, Group, Host, Machine, NumaNode, Size } from './dataset.ts';

const MEGABYTES_PER_GIGABYTE = 1024;

/** What the recount reads of a result. */
export interface Answer {
  readonly id: string;
  readonly status: string;
  readonly placements?: ReadonlyArray<{
    readonly host: string;
    readonly allocations: Readonly<Record<string, Readonly<Record<string, number>>>>;
  }>;
}

export interface Recount {
  readonly placed: number;
  readonly refused: number;
  readonly violations: readonly string[];
}

interface Resident {
  readonly machine: Machine;
  readonly host: Host;
}

export function recount({ hosts, machines }: Dataset, answers: readonly Answer[]): Recount {
  const tally = new Tally(hosts);
  const answersById = new Map(machines.map(({ name }): [string, Answer[]] => [name, []]));
  const violations: string[] = [];
  const refused: Machine[] = [];
  let placed = 0;
  for (const answer of answers) {
    if (!answersById.get(answer.id)?.push(answer))
      violations.push(`${answer.id} was answered, but never asked`);
  }
  for (const machine of machines) {
    const [answer, ...more] = answersById.get(machine.name) ?? [];
    if (more.length > 0) violations.push(`${machine.name} was answered ${more.length + 1} times`);
    if (answer?.status === 'placed') {
      placed += 1;
      violations.push(...tally.add(machine, answer));
    } else if (answer?.status === 'refused') refused.push(machine);
    else violations.push(`${machine.name} was ${answer ? `answered ${answer.status}` : 'not answered'}`);
  }
  violations.push(...tally.overruns());
  // Nothing leaves, so whatever fits at the end also fitted when it was refused.
  for (const machine of refused) {
    const host = hosts.find((each) => tally.admits(machine, each));
    if (host) violations.push(`${machine.name} was refused, but fits on ${host.name}`);
  }
  return { placed, refused: refused.length, violations };
}

/** What the placements add up to. */
class Tally {
  readonly #hosts: ReadonlyMap<string, Host>;
  readonly #used = new Map<NumaNode, Size>();
  readonly #members = new Map<string, Resident[]>();

  constructor(hosts: readonly Host[]) {
    this.#hosts = new Map(hosts.map((host) => [host.name, host]));
  }

  /** Counts a placement, and gives what is wrong with it. */
  add(machine: Machine, { placements = [] }: Answer): string[] {
    const [placement] = placements;
    const host = placement && this.#hosts.get(placement.host);
    if (!host || placements.length > 1) return [`${machine.name} is not on exactly one known host`];
    const share = shareOf(machine);
    const nodes = host.nodes.filter(({ name }) => name in placement.allocations);
    const amounts = { VCPU: share.cores, MEMORY_MB: share.gigabytes * MEGABYTES_PER_GIGABYTE };
    const due = Object.fromEntries(nodes.map(({ name }) => [name, amounts]));
    if (nodes.length !== machine.nodeCount || !isDeepStrictEqual(placement.allocations, due))
      return [
        `${machine.name} did not get an equal share of ${machine.nodeCount} of the nodes of ${host.name}`,
      ];
    for (const node of nodes) this.#used.set(node, sum([this.#usedOn(node), share]));
    const { group } = machine;
    if (!group) return [];
    const rival = this.#rivalOf(group, host);
    this.#members.set(group.name, [...(this.#members.get(group.name) ?? []), { machine, host }]);
    return rival ? [`${machine.name} and ${rival.machine.name} break the rule of ${group.name}`] : [];
  }

  /** The hosts and nodes that hold more than they have. */
  overruns(): string[] {
    const overrun = [...this.#hosts.values()].flatMap((host) => [
      ...(fits(sum(host.nodes.map((node) => this.#usedOn(node))), sum(host.nodes)) ? [] : [host]),
      ...host.nodes.filter((node) => !fits(this.#usedOn(node), node)),
    ]);
    return [...new Set(overrun.map(({ name }) => `${name} is over capacity`))];
  }

  admits(machine: Machine, host: Host): boolean {
    const roomy = host.nodes.filter((node) => fits(sum([this.#usedOn(node), shareOf(machine)]), node));
    return roomy.length >= machine.nodeCount && !(machine.group && this.#rivalOf(machine.group, host));
  }

  /** A member of the group that rules the host out. */
  #rivalOf({ name, strategy, domain }: Group, host: Host): Resident | undefined {
    return this.#members.get(name)?.find((member) => {
      if (strategy === 'affinity') return member.host.rack !== host.rack;
      if (strategy === 'anti-affinity') return member.host === host;
      return member.host.rack === host.rack && member.machine.group?.domain !== domain;
    });
  }

  #usedOn(node: NumaNode): Size {
    return this.#used.get(node) ?? { cores: 0, gigabytes: 0 };
  }
}

function shareOf({ cores, gigabytes, nodeCount }: Machine): Size {
  return { cores: cores / nodeCount, gigabytes: gigabytes / nodeCount };
}

function sum(sizes: readonly Size[]): Size {
  return {
    cores: sizes.reduce((total, { cores }) => total + cores, 0),
    gigabytes: sizes.reduce((total, { gigabytes }) => total + gigabytes, 0),
  };
}

function fits(size: Size, room: Size): boolean {
  return size.cores <= room.cores && size.gigabytes <= room.gigabytes;
}
