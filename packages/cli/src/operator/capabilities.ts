import type { CapabilityDocument } from '@berth/api';
import type { Command } from 'commander';
import { table } from '../output/table.ts';
import { parseName } from './arguments.ts';
import { type JsonOption, operatorCommand, withClient } from './command.ts';
import { showList } from './output.ts';

export function addCapabilities(program: Command): void {
  operatorCommand(program, 'capabilities', 'list what the providers can do, by namespace', [
    'capabilities',
    'capabilities hw:cpu',
  ])
    .argument('[namespace]', 'only this one, and those inside it', parseName)
    .action(
      withClient((berth, namespace: string | undefined, options: JsonOption) =>
        showList(berth.capabilities({ namespace: namespace?.replace(/:\*?$/, '') }), options, {
          linesOf: capabilityTable,
          empty: `No provider has a capability${namespace ? ` in ${namespace}` : ''}.`,
        }),
      ),
    );
}

function capabilityTable(capabilities: readonly CapabilityDocument[]): string[] {
  const sorted = capabilities.toSorted((one, other) => one.namespace.localeCompare(other.namespace, 'en'));
  return table(
    ['NAMESPACE', 'CAPABILITY', 'PROVIDERS'],
    sorted.map(({ namespace, capability, providers }, index) => [
      namespace === sorted[index - 1]?.namespace ? '' : namespace,
      capability,
      providers,
    ]),
  );
}
