import { formatList, LIMITS, type Reason } from '@berth/api';

/** Why an `external.apply` is refused. An adapter turns it into its own protocol's error. */
export type ExternalProblem =
  | { readonly kind: 'unknown-provider' | 'name-taken' | 'has-children' | 'in-use'; readonly provider: string }
  | { readonly kind: 'unknown-parent' | 'loop' | 'tree-too-large' | 'has-reporter'; readonly provider: string }
  | { readonly kind: 'used-by-berth' | 'two-zones'; readonly provider: string }
  | { readonly kind: 'uuid-taken'; readonly uuid: string }
  | { readonly kind: 'provider-changed'; readonly provider: string; readonly generation: number }
  | { readonly kind: 'workload-changed'; readonly workload: string; readonly generation: number | null }
  | { readonly kind: 'workload-name-taken'; readonly workload: string }
  | { readonly kind: 'no-inventory' | 'units' | 'capacity'; readonly provider: string; readonly resourceClass: string }
  | { readonly kind: 'inventory-in-use'; readonly provider: string; readonly classes: readonly string[] }
  | { readonly kind: 'too-many-names' };

export function reasonForProblem(problem: ExternalProblem): Reason {
  const conflict = (message: string): Reason => ({ code: 'conflict', message });
  const inUse = (message: string): Reason => ({ code: 'in-use', message });
  switch (problem.kind) {
    case 'unknown-provider':
      return { code: 'unknown-provider', message: `no provider is named ${problem.provider}` };
    case 'unknown-parent':
      return { code: 'unknown-provider', message: `the parent of ${problem.provider} does not exist` };
    case 'name-taken':
      return conflict(`another provider is named ${problem.provider}`);
    case 'uuid-taken':
      return conflict(`another provider has the UUID ${problem.uuid}`);
    case 'provider-changed':
      return conflict(`${problem.provider} has changed, and has generation ${problem.generation}`);
    case 'workload-changed':
      return conflict(`workload ${problem.workload} has changed, and has generation ${problem.generation}`);
    case 'workload-name-taken':
      return conflict(`Berth or another scheduler has a workload named ${problem.workload}`);
    case 'loop':
      return conflict(`${problem.provider} would be its own ancestor`);
    case 'has-children':
      return conflict(`${problem.provider} has children; delete them first`);
    case 'has-reporter':
      return conflict(`the tree of ${problem.provider} comes from a reporter, or from another scheduler`);
    case 'two-zones':
      return conflict(`the aggregates of ${problem.provider} would put it in two zones`);
    case 'in-use':
      return inUse(`${problem.provider} still holds allocations`);
    case 'inventory-in-use':
      return inUse(`${problem.provider} still holds allocations of ${formatList(problem.classes)}`);
    case 'used-by-berth':
      return inUse(`Berth's own instances use ${problem.provider}, so it must stay in its tree, and a host or a pool`);
    case 'no-inventory':
      return { code: 'no-match', message: `${problem.provider} has no ${problem.resourceClass}` };
    case 'units':
      return { code: 'no-match', message: `${problem.provider} gives no ${problem.resourceClass} in that amount` };
    case 'capacity':
      return { code: 'no-capacity', message: `${problem.provider} has too little free ${problem.resourceClass}` };
    case 'tree-too-large':
      return {
        code: 'too-large',
        message:
          `the tree of ${problem.provider} would have more than ${LIMITS.externalTreeProviders} providers, ` +
          `${LIMITS.externalTreeLevels} levels or ${LIMITS.messageBytes} bytes`,
      };
    case 'too-many-names':
      return { code: 'too-large', message: `at most ${LIMITS.declarations} names of each kind can be declared` };
  }
}
