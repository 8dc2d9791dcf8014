import { describeLoss, formatCount, formatList, type Reason } from '@berth/api';
import type { Stay } from '@berth/state';
import { hardestFirst, type Kind } from './kinds.ts';
import type { RestartPlanner } from './planner.ts';
import type { RestartPlan } from './restart-plan.ts';
import type { Site } from './sites.ts';

/** Says what the `added` stays would leave without a slot in the plan. */
export function explainShortfall(plan: RestartPlan, added: readonly Stay[], planner: RestartPlanner): Reason {
  const { domains } = plan.loss;
  const stranded = hardestFirst([...plan.unsettled].filter((kind) => plan.lackOf(kind) > 0));
  const ownKinds = added.flatMap((stay) => {
    const domain = planner.sites.get(stay.host ?? '')?.domain;
    return domain && domains.includes(domain) ? planner.kindOf(stay, domain) : [];
  });
  const own = stranded.find((kind) => ownKinds.includes(kind));
  // A tenant learns nothing of other work, or of where it is.
  const isForTenant = added.some(({ definition }) => definition.tenant !== undefined);
  const lost = isForTenant
    ? 'one such loss'
    : `the loss of ${formatList(domains.map(({ level, name }) => `${level} ${name}`))}`;
  const when = domains.length === 0 ? 'beside it,' : `after ${lost},`;
  const what = isForTenant ? (own ? 'it' : 'other work') : describeStranded(plan.missing, stranded);
  const parts = [
    `there is room for it, but the policy keeps spare room for the loss of ${describeLoss(planner.options)}`,
    `: ${when} ${what} would have no host to restart on${own ? remarkOnRules(own, plan, planner) : ''}`,
    planner.options.coversAll ? '' : '; only preemptible work may use spare room',
  ];
  return { code: 'no-capacity', message: parts.join('') };
}

function describeStranded(count: number, [largest, ...others]: readonly Kind[]): string {
  const size = [...(largest as Kind).shape.needs.totals].map(([name, amount]) => `${amount} ${name}`).join(' and ');
  return `${formatCount(count, 'instance')}${others.length > 0 ? `, one of ${size},` : ` of ${size}`}`;
}

/** Further room is no help to an instance whose own rules leave it no other host. */
function remarkOnRules({ shape, groups }: Kind, { loss }: RestartPlan, { sites, options }: RestartPlanner): string {
  const isLeft = ({ domain }: Site): boolean => domain !== undefined && !loss.domains.includes(domain);
  if (!sites.inOrder.some(isLeft)) return `, as the cell has no other ${options.level}`;
  if (!sites.inOrder.some((site) => isLeft(site) && shape.admits(site)))
    return ', as no other host is in service and meets its conditions';
  return groups.length > 0 ? ` under ${formatList(groups.map(({ membership }) => `group ${membership.name}`))}` : '';
}
