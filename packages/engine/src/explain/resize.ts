import { formatCount, formatList, type Reason } from '@berth/api';
import { type Fleet, type Host, moverOf, type Needs, type Task, TentativeChanges } from '@berth/state';
import { describeShortfall, shortfallOf } from './shortfall.ts';
import { suppliersConstraint } from './suppliers.ts';

/**
 * Explains a refused resize. `toMove` are the instances that don't fit in place, and `noMove` is why they can't move.
 */
export function explainResize(
  toMove: readonly Task[],
  noMove: Reason,
  fleet: Fleet,
  fitsWhenEmpty: (host: Host, needs: Needs) => boolean,
): Reason {
  const obstacles = new Set<string>();
  let couldFit = false;
  for (const task of toMove) {
    const instance = moverOf(task);
    const host = instance && fleet.hosts.get(instance.host);
    if (!instance || !host) continue;
    const needs = { ...task.needs, sourceHost: undefined };
    TentativeChanges.whatIf(fleet, (tentative) => {
      tentative.remove([instance]);
      obstacles.add(obstacleInPlace(host, needs, fleet));
      couldFit ||= fitsWhenEmpty(host, needs);
    });
  }
  if (obstacles.size === 0) return noMove;
  const [subject, movers] = toMove.length === 1 ? ['it', 'it'] : [formatCount(toMove.length, 'instance'), 'they all'];
  return {
    ...noMove,
    code: noMove.code === 'no-match' && couldFit ? 'no-capacity' : noMove.code,
    message: `${subject} can't be resized in place, as ${formatList([...obstacles])}; nor can ${movers} move: ${noMove.message}`,
  };
}

/** A resize in place checks only the host's status and its providers, and no other constraint. */
function obstacleInPlace(host: Host, needs: Needs, fleet: Fleet): string {
  const { name, root } = host;
  if (root.unavailableReason) return `${name} is ${root.unavailableReason}`;
  if (!suppliersConstraint.admits(host, needs, fleet))
    return `it needs a host that ${suppliersConstraint.words(needs, [host], fleet, 1)}`;
  const shortfall = shortfallOf(host, needs);
  if (shortfall.shortages.length === 0) return `${name} has no room unless its parts change their devices`;
  return `${name} ${describeShortfall(shortfall, needs)}`;
}
