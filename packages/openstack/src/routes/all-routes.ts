import { CANDIDATE_ROUTES } from '../candidates/route.ts';
import type { Route } from '../protocol/route.ts';
import { AGGREGATE_ROUTES } from './aggregates.ts';
import { ALLOCATION_ROUTES } from './allocations.ts';
import { INVENTORY_ROUTES } from './inventories.ts';
import { PROVIDER_ROUTES } from './providers.ts';
import { RESOURCE_CLASS_ROUTES } from './resource-classes.ts';
import { TRAIT_ROUTES } from './traits.ts';
import { USAGE_ROUTES } from './usages.ts';

export const ROUTES: readonly Route[] = [
  ...PROVIDER_ROUTES,
  ...INVENTORY_ROUTES,
  ...AGGREGATE_ROUTES,
  ...TRAIT_ROUTES,
  ...RESOURCE_CLASS_ROUTES,
  ...ALLOCATION_ROUTES,
  ...USAGE_ROUTES,
  ...CANDIDATE_ROUTES,
];
