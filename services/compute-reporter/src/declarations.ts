import { branchesOf, isObject, jsonBytes, oversized, parseMessage, type ReportOf } from '@berth/contracts';
import type { Draft } from './source.ts';

/** A report that holds until it is replaced. */
export type Declaration = ReportOf<'provider.inventory' | 'provider.capabilities'>;

/** Declarations with equal keys replace each other. */
export function keyOfDeclaration(declaration: Declaration): string {
  const source = declaration.type === 'provider.capabilities' ? declaration.source : null;
  return JSON.stringify([declaration.provider, source]);
}

/** Checks the drafts as the cell would, and against each other. Throws the place and cause of the first fault. */
export function declarationsOf(drafts: readonly Draft[]): Declaration[] {
  const places = new Map<string, string>();
  return drafts.map((draft) => {
    const declaration = parseDraft(draft);
    for (const subject of subjectsOf(declaration)) {
      const earlier = places.get(subject);
      if (earlier !== undefined) throw new Error(`${draft.where}: ${subject} is also declared at ${earlier}`);
      places.set(subject, draft.where);
    }
    return declaration;
  });
}

function parseDraft({ value, where }: Draft): Declaration {
  if (isObject(value) && value.type !== 'provider.inventory' && value.type !== 'provider.capabilities') {
    throw new Error(`${where}: type: must be provider.inventory or provider.capabilities`);
  }
  const parsed = parseMessage('reports', value);
  if (!parsed.ok) throw new Error(`${where}: ${parsed.reason.message}`);
  const excess = oversized('the report', jsonBytes(parsed.message));
  if (excess) throw new Error(`${where}: ${excess.message}`);
  // The topic already keeps one reporter's reports in order. With `at`, a clock that stepped back, or the slower
  // of two that report one pool, would have its reports ignored.
  const { at: _at, ...declaration } = parsed.message as Declaration & { at?: string };
  return declaration;
}

function subjectsOf(declaration: Declaration): string[] {
  return declaration.type === 'provider.capabilities'
    ? [`the source ${declaration.source} of ${declaration.provider}`]
    : branchesOf(declaration).map(({ provider }) => `the provider ${provider}`);
}
