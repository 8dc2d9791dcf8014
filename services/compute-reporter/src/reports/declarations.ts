import { checkSize, flattenTree, isObject, jsonBytes, parseMessage, type ReportOf } from '@berth/api';
import type { RawReport } from './source.ts';

/** A report that stays in effect until it is replaced, unlike a heartbeat. */
export type Declaration = ReportOf<'provider.inventory' | 'provider.capabilities'>;

/** A declaration replaces an earlier one with the same key. */
export function keyOfDeclaration(declaration: Declaration): string {
  const source = declaration.type === 'provider.capabilities' ? declaration.source : null;
  return JSON.stringify([declaration.provider, source]);
}

/** Validates the reports as placement-state would, and rejects duplicates. An error names the report's location. */
export function parseDeclarations(rawReports: readonly RawReport[]): Declaration[] {
  const locations = new Map<string, string>();
  const declarations = rawReports.map((rawReport) => {
    const declaration = parseDeclaration(rawReport);
    for (const subject of subjectsOf(declaration)) {
      const earlier = locations.get(subject);
      if (earlier !== undefined) throw new Error(`${rawReport.where}: ${subject} is also declared at ${earlier}`);
      locations.set(subject, rawReport.where);
    }
    return declaration;
  });
  return withMachineIds(declarations);
}

/** The capabilities of a provider come from the same machine as its inventory. */
function withMachineIds(declarations: readonly Declaration[]): Declaration[] {
  const inventories = declarations.filter((each) => each.type === 'provider.inventory');
  const ids = new Map(
    inventories.flatMap((root) => flattenTree(root).map(({ provider }) => [provider, root.machineId])),
  );
  return declarations.map((each) => ({ machineId: ids.get(each.provider), ...each }));
}

function parseDeclaration({ value, where }: RawReport): Declaration {
  if (isObject(value) && value.type !== 'provider.inventory' && value.type !== 'provider.capabilities') {
    throw new Error(`${where}: type: must be provider.inventory or provider.capabilities`);
  }
  const parsed = parseMessage('reports', value);
  if (!parsed.ok) throw new Error(`${where}: ${parsed.reason.message}`);
  const tooLarge = checkSize('the report', jsonBytes(parsed.message));
  if (tooLarge) throw new Error(`${where}: ${tooLarge.message}`);
  // Drop `at`: the topic already keeps one reporter's reports in order. With `at`, reports would be ignored after the
  // clock steps back, or when two hosts with different clocks report one pool.
  const { at: _at, ...declaration } = parsed.message as Declaration & { at?: string };
  // Nothing else would tell such an inventory from one that was added by hand, which `berth apply` may replace.
  const isUnmarked = declaration.type === 'provider.inventory' && !declaration.ttlSeconds && !declaration.machineId;
  return isUnmarked ? { ...declaration, fromReporter: true } : declaration;
}

function subjectsOf(declaration: Declaration): string[] {
  return declaration.type === 'provider.capabilities'
    ? [`the source ${declaration.source} of ${declaration.provider}`]
    : flattenTree(declaration).map(({ provider }) => `the provider ${provider}`);
}
