// The check that spare room is compared with. It knows only the dataset, and shares no code with Berth: after each
// placement, every domain's VMs must fit on the others, largest first and each where it leaves the least room.
import type { Dataset, Vm } from '../datasets/huawei.ts';

/** A VM on a host, by their indexes. Node `n` of host `h` is `2 * h + n`. */
export interface Placed {
  readonly vm: Vm;
  readonly host: number;
  readonly nodes: readonly number[];
}

const sizeOf = ({ cores, gigabytes }: Vm): number => cores + gigabytes / 4;

export class BruteForceCheck {
  readonly #cores: number[];
  readonly #gigabytes: number[];
  readonly #racks: string[];
  readonly #domains: string[];
  readonly #placed = new Map<string, Placed[]>();
  readonly #members = new Map<string, Placed[]>();
  /** The last arrangement that was found for each loss. It only saves time: one that fails is made anew. */
  readonly #plans = new Map<string, Placed[]>();

  constructor({ hosts }: Dataset, level: string) {
    this.#cores = hosts.flatMap(({ nodes }) => nodes.map(({ cores }) => cores));
    this.#gigabytes = hosts.flatMap(({ nodes }) => nodes.map(({ gigabytes }) => gigabytes));
    this.#racks = hosts.map(({ rack }) => rack);
    this.#domains = hosts.map((host) => (level === 'rack' ? host.rack : host.name));
  }

  /** Keeps the placement if every loss is still survived. */
  admit(placed: Placed): boolean {
    const own = this.#domains[placed.host];
    const group = placed.vm.group?.name;
    const lists = [listIn(this.#placed, own), ...(group ? [listIn(this.#members, group)] : [])];
    this.#count(placed, 1);
    for (const list of lists) list.push(placed);
    const isTouched = (plan: Placed[]): boolean =>
      plan.some(({ host, vm }) => host === placed.host || (group !== undefined && vm.group?.name === group));
    const found = new Map<string, Placed[]>();
    const others = [...this.#plans].flatMap(([domain, plan]) => (domain !== own && isTouched(plan) ? domain : []));
    const survives = [own, ...others].every((domain) => {
      const plan = this.#planFor(domain, this.#plans.get(domain) ?? []) ?? this.#planFor(domain, []);
      return plan && found.set(domain, plan);
    });
    if (survives) for (const [domain, plan] of found) this.#plans.set(domain, plan);
    else {
      this.#count(placed, -1);
      for (const list of lists) list.pop();
    }
    return survives;
  }

  #planFor(domain: string, earlier: readonly Placed[]): Placed[] | undefined {
    const plan: Placed[] = [];
    const take = (placed: Placed | undefined): boolean => {
      if (placed) this.#count(placed, 1);
      return placed !== undefined && plan.push(placed) > 0;
    };
    const giveBack = (length: number): void => {
      for (const placed of plan.splice(length)) this.#count(placed, -1);
    };
    const allowedFor = ({ group }: Vm): ((host: number) => boolean) => {
      const members = (this.#members.get(group?.name ?? '') ?? []).filter(({ host }) => this.#domains[host] !== domain);
      members.push(...plan.filter(({ vm }) => group && vm.group?.name === group.name));
      const hosts = new Set(members.map(({ host }) => host));
      const racks = new Set(
        members.flatMap(({ vm, host }) =>
          group?.domain && vm.group?.domain === group.domain ? [] : this.#racks[host],
        ),
      );
      return (host) => {
        if (this.#domains[host] === domain) return false;
        if (group?.strategy === 'anti-affinity') return !hosts.has(host);
        return racks.size === 0 || racks.has(this.#racks[host]) === (group?.strategy === 'affinity');
      };
    };
    for (const placed of earlier) if (this.#fits(placed) && allowedFor(placed.vm)(placed.host)) take(placed);
    const lost = (this.#placed.get(domain) ?? []).map(({ vm }) => vm).sort((a, b) => sizeOf(b) - sizeOf(a));
    const isOpen = (vm: Vm): boolean => !plan.some((placed) => placed.vm === vm);
    const isComplete = lost.every((vm) => {
      if (!isOpen(vm)) return true;
      if (vm.group?.strategy !== 'affinity') return take(this.#bestFit(vm, allowedFor(vm)));
      const together = lost.filter((other) => other.group?.name === vm.group?.name && isOpen(other));
      const { length } = plan;
      return [...new Set(this.#racks)].some((rack) => {
        giveBack(length);
        return together.every((member) => {
          const isAllowed = allowedFor(member);
          return take(this.#bestFit(member, (host) => this.#racks[host] === rack && isAllowed(host)));
        });
      });
    });
    const result = isComplete ? [...plan] : undefined;
    giveBack(0);
    return result;
  }

  #bestFit(vm: Vm, isAllowed: (host: number) => boolean): Placed | undefined {
    const [cores, gigabytes] = [vm.cores / vm.nodeCount, vm.gigabytes / vm.nodeCount];
    const roomOn = (node: number): number =>
      this.#cores[node] >= cores && this.#gigabytes[node] >= gigabytes
        ? this.#cores[node] + this.#gigabytes[node] / 4
        : Number.POSITIVE_INFINITY;
    let [best, least]: [Placed | undefined, number] = [undefined, Number.POSITIVE_INFINITY];
    for (let host = 0; host < this.#racks.length; host++) {
      const [first, second] = [roomOn(2 * host), roomOn(2 * host + 1)];
      const room = vm.nodeCount === 2 ? first + second : Math.min(first, second);
      if (room >= least || !isAllowed(host)) continue;
      const nodes = vm.nodeCount === 2 ? [2 * host, 2 * host + 1] : [2 * host + Number(second < first)];
      [best, least] = [{ vm, host, nodes }, room];
    }
    return best;
  }

  #fits({ vm, nodes }: Placed): boolean {
    const { cores, gigabytes, nodeCount } = vm;
    return nodes.every(
      (node) => this.#cores[node] >= cores / nodeCount && this.#gigabytes[node] >= gigabytes / nodeCount,
    );
  }

  #count({ vm, nodes }: Placed, delta: number): void {
    for (const node of nodes) {
      this.#cores[node] -= (delta * vm.cores) / vm.nodeCount;
      this.#gigabytes[node] -= (delta * vm.gigabytes) / vm.nodeCount;
    }
  }
}

function listIn(lists: Map<string, Placed[]>, key: string): Placed[] {
  if (!lists.has(key)) lists.set(key, []);
  return lists.get(key) as Placed[];
}
