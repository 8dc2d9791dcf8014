import { formatCount } from '@berth/api';
import { EXIT } from '@berth/base/program';
import type { ReasonGroup, ScenarioEvent, Summary } from '@berth/simulator';
import { describeHosts, usageTable } from './amounts.ts';
import { resultLines, stateLines, withTenant } from './result-lines.ts';
import { withSizes } from './sizes.ts';
import { alignColumns, labelledValues, section } from './table.ts';
import { type JsonOption, printError, printJson, printLines } from './terminal.ts';

/** Prints results as they arrive. A failed expectation goes to standard error and sets the exit status. */
export async function printEvents(
  events: AsyncIterable<ScenarioEvent> | Iterable<ScenarioEvent>,
  { json }: JsonOption,
): Promise<void> {
  for await (const event of events) {
    if (event.kind === 'failure') {
      for (const difference of event.differences) printError(`${event.where}: ${difference}`);
      process.exitCode = EXIT.failed;
    } else if (json) printJson(event.kind === 'result' ? event.result : event.state);
    else printLines(event.kind === 'result' ? resultLines(event.result, event.where) : stateLines(event.state));
  }
}

export function summaryLines(summary: Summary): string[] {
  const { requests, invalid, later, refusals, hosts, instances, waiting, resources } = summary;
  return [
    ...section(
      'Summary',
      labelledValues({
        Requests: describeCounts(requests),
        Invalid: invalid > 0 && formatCount(invalid, 'message'),
        'Instances, later': describeCounts(later),
        'Instances, at the end': `${instances.placed} placed, ${instances.waiting} waiting${instances.booked ? `, ${instances.booked} booked` : ''}`,
        Hosts: describeHosts(hosts),
      }),
    ),
    ...section('Use of what is in service', usageTable(resources)),
    ...refusals.flatMap((each) => reasonGroupLines(`Refused with ${each.code}: ${each.count}`, each)),
    ...waiting.flatMap((each) =>
      reasonGroupLines(`Still waiting with ${each.code}: ${formatCount(each.count, 'workload')}`, each),
    ),
  ];
}

export function describeCounts(counts: Readonly<Record<string, number>>): string {
  return Object.entries(counts)
    .flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []))
    .join(', ');
}

function reasonGroupLines(title: string, { count, examples }: ReasonGroup): string[] {
  return section(title, [
    ...alignColumns(examples.map((each) => [withTenant(each.workload, each), withSizes(each.message)])),
    ...(count > examples.length ? [`and ${count - examples.length} more`] : []),
  ]);
}
