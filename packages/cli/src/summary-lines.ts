import { counted } from '@berth/contracts';
import type { Shortfall, Summary } from '@berth/simulator';
import { describeHosts, useTable } from './amounts.ts';
import { aligned, facts, section } from './table.ts';

export function summaryLines(summary: Summary): string[] {
  const { requests, invalid, later, refusals, hosts, instances, waiting, resources } = summary;
  return [
    ...section(
      'Summary',
      facts({
        Requests: tallied(requests),
        Invalid: invalid > 0 && counted(invalid, 'message'),
        'Instances, later': tallied(later),
        'Instances, at the end': `${instances.placed} placed, ${instances.waiting} waiting`,
        Hosts: describeHosts(hosts),
      }),
    ),
    ...section('Use of what is in service', useTable(resources)),
    ...refusals.flatMap((each) => shortfallLines(`Refused with ${each.code}: ${each.count}`, each)),
    ...waiting.flatMap((each) =>
      shortfallLines(`Still waiting with ${each.code}: ${counted(each.count, 'workload')}`, each),
    ),
  ];
}

function tallied(counts: Readonly<Record<string, number>>): string {
  return Object.entries(counts)
    .flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []))
    .join(', ');
}

function shortfallLines(title: string, { count, examples }: Shortfall): string[] {
  return section(title, [
    ...aligned(examples.map(({ workload, message }) => [workload, message])),
    ...(count > examples.length ? [`and ${count - examples.length} more`] : []),
  ]);
}
