import type { StatusDocument } from '@berth/api';
import type { Command } from 'commander';
import { describeHosts, usageTable } from '../output/amounts.ts';
import { labelledValues, section } from '../output/table.ts';
import { type JsonOption, operatorCommand, withClient } from './command.ts';
import { advise, show } from './output.ts';

export function addStatus(program: Command): void {
  operatorCommand(program, 'status', 'show the cell at a glance', ['status', 'status --json']).action(
    withClient(async (berth, options: JsonOption) => {
      const status = await berth.status();
      show(status, options, statusLines);
      if (status.hosts.total === 0) advise('No hosts yet. "berth providers add" adds some.', options);
    }),
  );
}

function statusLines(status: StatusDocument): string[] {
  const { cell, sequence, hosts, pools, aggregates, workloads, instances, moving, waiting } = status;
  return [
    ...labelledValues({
      Cell: `${cell}, at commit ${sequence}`,
      Hosts: describeHosts(hosts),
      Pools: pools > 0 && String(pools),
      Aggregates: String(aggregates),
      Workloads: String(workloads),
      Instances: `${instances} placed, ${moving} moving, ${waiting} waiting`,
      Policy: `${status.strategy} strategy, ${status.solver} solver`,
    }),
    ...section('Use', usageTable(status.resources)),
  ];
}
