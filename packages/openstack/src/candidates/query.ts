// Reads the query of GET /allocation_candidates.
import { getOrInsert } from '@berth/base';
import { z } from 'zod';
import type { PlacementModel } from '../model/placement-model.ts';
import { isUuid } from '../model/uuids.ts';
import { badRequest } from '../protocol/errors.ts';
import {
  type Condition,
  parseAggregates,
  parseResources,
  parseTraits,
  requireClasses,
  requireTraits,
} from '../protocol/filters.ts';
import type { ApiRequest } from '../protocol/route.ts';
import { parse, parseQuery, violates } from '../protocol/validation.ts';
import { byVersion, since } from '../protocol/versions.ts';

const BAD_QUERY = 'Invalid query string parameters';
const NO_CONDITION: Condition = { anyOf: [], forbid: [] };
const GROUP_KEY = /^(resources|required|member_of|in_tree)(.*)$/;
const SUFFIXES_SINCE = 25;
const SAME_SUBTREE_SINCE = 36;
/** `root_required` never got the form `in:A,B`. */
const LAST_WITHOUT_ANY_TRAITS = 38;

/** One provider meets a group that has a suffix. The group without one may take each class from another. */
export interface RequestGroup {
  readonly suffix: string;
  resources: ReadonlyMap<string, number>;
  traits: Condition;
  aggregates: Condition;
  /** The UUID of any provider of the tree. */
  inTree?: string;
}

export interface CandidateQuery {
  readonly groups: readonly RequestGroup[];
  readonly limit: number | undefined;
  readonly isolate: boolean;
  readonly rootTraits: Condition;
  /** Lists of suffixes. */
  readonly sameSubtree: ReadonlyArray<readonly string[]>;
}

const requestWideSchema = z.object({
  limit: z
    .string()
    .regex(/^[1-9][0-9]*$/)
    .optional(),
  group_policy: z
    .string()
    .refine((policy) => ['none', 'isolate'].includes(policy), violates('enum', "is not one of ['none', 'isolate']"))
    .optional(),
});

const schemaWithoutSuffixes = byVersion((version) =>
  z.strictObject({
    resources: z.string(),
    ...since(16, version, { limit: requestWideSchema.shape.limit }),
    ...since(17, version, { required: z.string().optional() }),
    ...since(21, version, { member_of: z.string().optional() }),
  }),
);

const keysWithSuffixes = byVersion((version) => {
  const suffix = version >= 33 ? '[a-zA-Z0-9_-]{1,64}' : '[1-9][0-9]*';
  const stems = [...(version >= 31 ? ['in_tree'] : []), 'member_of', 'required', 'resources'];
  const fixed = ['limit', 'group_policy'];
  if (version >= 35) fixed.push('root_required');
  if (version >= SAME_SUBTREE_SINCE) fixed.push('same_subtree');
  return { fixed, patterns: stems.map((stem) => new RegExp(`^${stem}(${suffix})?$`)) };
});

export function parseCandidateQuery({ query, version }: ApiRequest, model: PlacementModel): CandidateQuery {
  if (version < SUFFIXES_SINCE) parseQuery(query, schemaWithoutSuffixes(version));
  else checkKeys(query, version);
  // Unlike for the other parameters, the first value of these two counts.
  const { limit, group_policy } = parse(Object.fromEntries([...query].reverse()), requestWideSchema, BAD_QUERY);
  const rootTraits = parseRootTraits(query.getAll('root_required'));
  const sameSubtree = query.getAll('same_subtree').map(parseSuffixes);
  const groups = parseGroups(query, version);
  if (version >= SAME_SUBTREE_SINCE) checkSubtrees(groups, sameSubtree.flat());
  else checkAllHaveResources(groups);
  const conflicts = groups.flatMap(({ suffix, traits }) =>
    conflictsIn(traits).map((names) => `required${suffix}: (${names})`),
  );
  if (conflicts.length > 0)
    throw badRequest(
      `Conflicting required and forbidden traits found in the following traits keys: ${conflicts.sort().join(', ')}`,
    );
  if (!group_policy && groups.filter(({ suffix }) => suffix).length > 1)
    throw badRequest(
      'The "group_policy" parameter is required when specifying more than one "resources{N}" parameter.',
    );
  requireTraits(rootTraits, model, BAD_QUERY);
  for (const { resources, traits } of groups) {
    requireClasses(resources.keys(), model, 'Invalid resource class in resources parameter');
    requireTraits(traits, model, BAD_QUERY);
  }
  return {
    groups,
    limit: limit ? Number(limit) : undefined,
    isolate: group_policy === 'isolate',
    rootTraits,
    sameSubtree,
  };
}

function checkKeys(query: URLSearchParams, version: number): void {
  const { fixed, patterns } = keysWithSuffixes(version);
  const unknown = [...query.keys()].find((key) => !fixed.includes(key) && !patterns.some((each) => each.test(key)));
  if (unknown === undefined) return;
  const regexes = patterns.map(({ source }) => `'${source}'`).join(', ');
  throw badRequest(`${BAD_QUERY}: '${unknown}' does not match any of the regexes: ${regexes}`);
}

function parseRootTraits(values: readonly string[]): Condition {
  if (values.length > 1)
    throw badRequest("Query parameter 'root_required' may be specified only once.", 'query.duplicate_key');
  const traits = parseTraits(values, LAST_WITHOUT_ANY_TRAITS);
  const conflicts = conflictsIn(traits).join(', ');
  if (!conflicts) return traits;
  throw badRequest(`Conflicting required and forbidden traits found in root_required: ${conflicts}`, 'query.bad_value');
}

function conflictsIn({ anyOf, forbid }: Condition): string[] {
  return anyOf
    .filter((names) => names.every((name) => forbid.includes(name)))
    .map((names) => names.toSorted().join(', '));
}

function parseSuffixes(text: string): string[] {
  const suffixes = text.split(',').map((suffix) => suffix.trim());
  if (!suffixes.includes('')) return suffixes;
  throw badRequest('Empty string (unsuffixed group) can not be specified in `same_subtree`', 'query.bad_value');
}

function parseGroups(query: URLSearchParams, version: number): RequestGroup[] {
  const groups = new Map<string, RequestGroup>();
  for (const key of new Set(query.keys())) {
    const [, stem, suffix] = GROUP_KEY.exec(key) ?? [];
    if (suffix === undefined) continue;
    const empty = { suffix, resources: new Map(), traits: NO_CONDITION, aggregates: NO_CONDITION };
    const group = getOrInsert(groups, suffix, () => empty);
    const values = query.getAll(key);
    if (stem === 'required') group.traits = parseTraits(values, version);
    else if (stem === 'member_of') group.aggregates = parseAggregates(query, key, version);
    else if (stem === 'in_tree') group.inTree = values.map(parseTree).at(-1);
    else for (const value of values) group.resources = parseResources(value);
  }
  return [...groups.values()];
}

function parseTree(text: string): string {
  if (isUuid(text.trim())) return text.trim();
  throw badRequest(`${BAD_QUERY}: Expected 'in_tree' parameter to be a format of uuid. Got: ${text}`);
}

function checkSubtrees(groups: readonly RequestGroup[], listed: readonly string[]): void {
  const suffixes = groups.map(({ suffix }) => suffix);
  const resourceless = groups.filter(({ resources }) => resources.size === 0).map(({ suffix }) => suffix);
  if (resourceless.length === groups.length)
    throw badRequest('There must be at least one resources or resources[$S] parameter.', 'query.missing_value');
  const show = (names: readonly string[]): string => `[${names.map((name) => `'${name}'`).join(', ')}]`;
  const unlisted = resourceless.filter((suffix) => !listed.includes(suffix));
  if (unlisted.length > 0) {
    const rule = 'Resourceless suffixed group request should be specified in `same_subtree` query param';
    throw badRequest(`${rule}: bad group(s) - ${show(unlisted)}.`, 'query.bad_value');
  }
  const unknown = listed.filter((suffix) => !suffixes.includes(suffix));
  if (unknown.length > 0) {
    const rule = 'Real suffixes should be specified in `same_subtree`';
    throw badRequest(`${rule}: ${show(unknown)} not found in ${show(suffixes)}.`, 'query.bad_value');
  }
}

function checkAllHaveResources(groups: readonly RequestGroup[]): void {
  if (groups.length === 0) throw badRequest('At least one request group (`resources` or `resources{$S}`) is required.');
  const resourceless = groups.filter(({ resources }) => resources.size === 0);
  if (resourceless.length === 0) return;
  const rejectOrphans = (subject: string, stem: string, isOrphan: (group: RequestGroup) => boolean): void => {
    const keys = resourceless.filter(isOrphan).map(({ suffix }) => stem + suffix);
    const rule = `All ${subject} parameters must be associated with resources.`;
    if (keys.length > 0) throw badRequest(`${rule} Found the following orphaned ${subject} keys: ${keys.join(', ')}`);
  };
  rejectOrphans('traits', 'required', ({ traits }) => traits.anyOf.length > 0);
  rejectOrphans('member_of', 'member_of', ({ aggregates }) => aggregates !== NO_CONDITION);
  throw badRequest('All request groups must specify resources.');
}
