import type { Resources, Selector } from '@berth/api';
import { capabilityOf } from '@berth/openstack';
import { DISABLED } from './fleet.ts';

/** A suffixed group. */
export interface Group {
  readonly name: string;
  readonly resources: Resources;
  readonly traits: Selector;
}

/** A request in Placement's terms, from which both the Berth boot and the Placement query are built. */
export interface Request {
  /** The unsuffixed group. */
  readonly resources: Resources;
  readonly memberOf: Selector;
  readonly rootTraits: Omit<Selector, 'anyOf'>;
  readonly groups: readonly Group[];
  readonly isolate: boolean;
  readonly sameSubtree: readonly string[][];
}

export const EMPTY_REQUEST: Request = {
  resources: {},
  memberOf: {},
  rootTraits: {},
  groups: [],
  isolate: false,
  sameSubtree: [],
};

export function isEmpty(resources: Resources): boolean {
  return Object.keys(resources).length === 0;
}

export function bootOf({ resources, memberOf, rootTraits, groups, isolate, sameSubtree }: Request): object {
  return {
    type: 'boot',
    workload: 'probe',
    dryRun: true,
    resources,
    aggregates: memberOf,
    capabilities: capabilitiesOf(rootTraits),
    parts: groups.map(({ name, resources, traits }) => ({
      name,
      resources,
      capabilities: capabilitiesOf(traits),
    })),
    isolate,
    sameSubtree,
  };
}

function capabilitiesOf({ require = [], forbid = [], anyOf = [] }: Selector): Selector {
  return {
    require: require.map(capabilityOf),
    forbid: forbid.map(capabilityOf),
    anyOf: anyOf.map((traits) => traits.map(capabilityOf)),
  };
}

export function queryOf({ resources, memberOf, rootTraits, groups, isolate, sameSubtree }: Request): string {
  // Placement returns a disabled host like any other. Nova forbids the trait on every request, and so does this query.
  const rootTerms = termsOf({ ...rootTraits, forbid: [DISABLED, ...(rootTraits.forbid ?? [])] });
  const parameters = [
    ...amountsOf('', resources),
    ...termsOf(memberOf).map((term) => `member_of=${term}`),
    `root_required=${rootTerms.join(',')}`,
    ...groups.flatMap(({ name, resources, traits }) => [
      ...amountsOf(name, resources),
      ...termsOf(traits).map((term) => `required${name}=${term}`),
    ]),
    `group_policy=${isolate ? 'isolate' : 'none'}`,
    ...sameSubtree.map((names) => `same_subtree=${names.join(',')}`),
  ];
  return parameters.join('&');
}

export function termsOf({ require = [], forbid = [], anyOf = [] }: Selector): string[] {
  return [...require, ...forbid.map((name) => `!${name}`), ...anyOf.map((names) => `in:${names.join(',')}`)];
}

function amountsOf(suffix: string, resources: Resources): string[] {
  const amounts = Object.entries(resources).map(([resourceClass, amount]) => `${resourceClass}:${amount}`);
  return amounts.length > 0 ? [`resources${suffix}=${amounts.join(',')}`] : [];
}
