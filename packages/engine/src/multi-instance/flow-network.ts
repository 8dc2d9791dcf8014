import { getOrInsert } from '@berth/base';

interface FlowNode {
  /** The residual capacity of each outgoing edge. */
  readonly residuals: Map<FlowNode, number>;
}

/** A flow network, solved by depth-first augmenting paths. Any value can be the key of a node. */
export class FlowNetwork {
  readonly #nodes = new Map<unknown, FlowNode>();

  /** Adding an edge again replaces its capacity. */
  addEdge(from: unknown, to: unknown, capacity: number): void {
    this.#nodeOf(from).residuals.set(this.#nodeOf(to), capacity);
  }

  /** Returns false only if the maximum flow is provably below `amount`. It consumes the residual capacities. */
  mayCarry(source: unknown, sink: unknown, amount: number, maxRounds: number): boolean {
    const end = this.#nodeOf(sink);
    const blocked = new Set<FlowNode>();
    const push = (node: FlowNode, inflow: number): number => {
      if (node === end) return inflow;
      blocked.add(node);
      let left = inflow;
      for (const [next, capacity] of node.residuals) {
        if (capacity <= 0 || blocked.has(next)) continue;
        const sent = push(next, Math.min(left, capacity));
        if (sent === 0) continue;
        node.residuals.set(next, capacity - sent);
        next.residuals.set(node, (next.residuals.get(node) ?? 0) + sent);
        left -= sent;
        if (left > 0) continue;
        // The node forwarded all its inflow, so it may be visited again in this round.
        blocked.delete(node);
        break;
      }
      return inflow - left;
    };
    for (let left = amount, round = 0; left > 0 && round < maxRounds; round++) {
      blocked.clear();
      const sent = push(this.#nodeOf(source), left);
      if (sent === 0) return false;
      left -= sent;
    }
    return true;
  }

  #nodeOf(key: unknown): FlowNode {
    return getOrInsert(this.#nodes, key, () => ({ residuals: new Map() }));
  }
}
