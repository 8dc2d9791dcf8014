import { capabilityOf, OPENSTACK } from '../model/traits.ts';
import { type ImportOutput, type Message, validationError } from './import-output.ts';
import type { ProviderTree } from './provider-tree.ts';
import { describeProvider } from './snapshot.ts';

export function importTraits(tree: ProviderTree, traits: readonly string[], output: ImportOutput): void {
  const reportOf = (some: readonly string[]): Message => ({
    type: 'provider.capabilities',
    provider: tree.berthName,
    source: OPENSTACK,
    capabilities: some.map(capabilityOf).sort(),
  });
  const valid = traits.filter((trait) => {
    const problem = validationError(reportOf([trait]));
    if (problem !== undefined) output.note(`the trait ${trait} of ${describeProvider(tree)} is left out: ${problem}`);
    return problem === undefined;
  });
  if (valid.length > 0) output.add(reportOf(valid), `the list of traits of ${describeProvider(tree)}`);
}
