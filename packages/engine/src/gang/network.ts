interface Junction {
  /** What each pipe that leaves it can still carry. */
  readonly pipes: Map<Junction, number>;
}

/** A flow network. Any value can name a junction. */
export class Network {
  readonly #junctions = new Map<unknown, Junction>();

  /** A pipe that is given again stays one pipe. */
  connect(from: unknown, to: unknown, capacity: number): void {
    this.#junction(from).pipes.set(this.#junction(to), capacity);
  }

  /** False only when it is certain that the amount can't flow. It uses the network up. */
  mayCarry(source: unknown, sink: unknown, amount: number, mostRounds: number): boolean {
    const end = this.#junction(sink);
    const blocked = new Set<Junction>();
    const push = (junction: Junction, offered: number): number => {
      if (junction === end) return offered;
      blocked.add(junction);
      let left = offered;
      for (const [next, capacity] of junction.pipes) {
        if (capacity <= 0 || blocked.has(next)) continue;
        const sent = push(next, Math.min(left, capacity));
        if (sent === 0) continue;
        junction.pipes.set(next, capacity - sent);
        next.pipes.set(junction, (next.pipes.get(junction) ?? 0) + sent);
        left -= sent;
        if (left > 0) continue;
        // It passed on all that it got, so it may take more in this round.
        blocked.delete(junction);
        break;
      }
      return offered - left;
    };
    for (let left = amount, round = 0; left > 0 && round < mostRounds; round++) {
      blocked.clear();
      const sent = push(this.#junction(source), left);
      if (sent === 0) return false;
      left -= sent;
    }
    return true;
  }

  #junction(name: unknown): Junction {
    const junction = this.#junctions.get(name) ?? { pipes: new Map() };
    this.#junctions.set(name, junction);
    return junction;
  }
}
