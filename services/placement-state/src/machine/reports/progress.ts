import { applied, type Outcome, type ReportOf } from '@berth/contracts';
import type { Provider } from '@berth/fleet';
import { retire } from '../occupancy.ts';
import type { Transaction } from '../transaction.ts';

/** A report that is late, repeated or from another host changes nothing. */
export function takeInstanceReport(
  report: ReportOf<'instance.started' | 'instance.finished'>,
  transaction: Transaction,
): Outcome {
  const instance = transaction.fleet.workload(report.workload)?.instances.get(report.instance);
  if (instance?.host !== report.provider) {
    return ignored(`instance ${report.instance} of ${report.workload} is not on ${report.provider}`);
  }
  if (isStale(report.claim, instance.claim))
    return ignored(`the claim is now ${instance.claim}, not ${report.claim}`);
  if (report.type === 'instance.finished') retire(instance, transaction);
  else if (instance.state === 'starting') transaction.put({ ...instance, state: 'running' });
  return applied();
}

export function takeCleaning(
  report: ReportOf<'provider.cleaned'>,
  node: Provider,
  transaction: Transaction,
): Outcome {
  const { cleaning } = node.condition;
  if (cleaning === undefined) return ignored(`${node.name} is not waiting to be cleaned`);
  if (isStale(report.claim, cleaning))
    return ignored(`${node.name} must be cleaned after claim ${cleaning}, not ${report.claim}`);
  transaction.amend(node.name, { cleaning: undefined });
  return applied();
}

function isStale(echoed: string | undefined, claim: string): boolean {
  return echoed !== undefined && echoed !== claim;
}

function ignored(why: string): Outcome {
  return applied([`nothing changed: ${why}`]);
}
