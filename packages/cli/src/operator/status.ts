import type { StatusDocument } from '@berth/contracts';
import type { Command } from 'commander';
import { describeHosts, useTable } from '../amounts.ts';
import { facts, section } from '../table.ts';
import { cellCommand, type JsonOption, onCell } from './command.ts';
import { advise, show } from './output.ts';

export function addStatus(program: Command): void {
  cellCommand(program, 'status', 'show the cell at a glance', ['status', 'status --json']).action(
    onCell(async (berth, options: JsonOption) => {
      const status = await berth.status();
      show(status, options, statusLines);
      if (status.hosts.total === 0) advise('No hosts yet. "berth providers add" adds some.', options);
    }),
  );
}

function statusLines(status: StatusDocument): string[] {
  const { cell, sequence, hosts, pools, aggregates, workloads, instances, moving, waiting } = status;
  return [
    ...facts({
      Cell: `${cell}, at commit ${sequence}`,
      Hosts: describeHosts(hosts),
      Pools: pools > 0 && String(pools),
      Aggregates: String(aggregates),
      Workloads: String(workloads),
      Instances: `${instances} placed, ${moving} moving, ${waiting} waiting`,
      Policy: `${status.strategy} strategy, ${status.solver} solver`,
    }),
    ...section('Use', useTable(status.resources)),
  ];
}
