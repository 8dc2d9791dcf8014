import { formatCount, isObject, isSized, stringifyJson } from '@berth/api';
import { groupBy } from '@berth/base';
import { escapeUnprintable } from '@berth/base/program';
import { classLabel, formatAmount, withSizes } from '../output/sizes.ts';
import { section } from '../output/table.ts';
import { styled } from '../output/terminal.ts';
import type { Remark } from './desired-fleet.ts';
import type { FieldChange } from './fleet-settings.ts';
import type { PlannedChange } from './planned-change.ts';
import { type Preview, subjectOf } from './preview.ts';

const ACTIONS = {
  add: { sign: '+', style: 'green', done: 'added' },
  change: { sign: '~', style: 'yellow', done: 'changed' },
  adopt: { sign: '=', style: 'cyan', done: 'adopted' },
  remove: { sign: '-', style: 'red', done: 'removed' },
} as const;
const MAX_REMARKS = 50;

/** One entry for each provider, aggregate and tenant, and one for the policy. */
function changesBySubject({ changes }: Preview): Array<Omit<PlannedChange, 'messages'>> {
  return Array.from(groupBy(changes, subjectOf).values(), (all) => {
    const removal = all.find(({ action }) => action === 'remove');
    const { action, kind, name, where } =
      removal ?? all.find((each) => each.action !== 'adopt') ?? (all[0] as PlannedChange);
    return { action, kind, name, where, fields: removal ? [] : all.flatMap(({ fields }) => fields) };
  });
}

export function previewDocument(preview: Preview): object {
  const changes = changesBySubject(preview).map(({ fields, ...change }) => ({
    ...change,
    fields: fields.map(({ path, from, to }) => {
      const field = path.join('.');
      return field === 'providers' ? { field, added: to, removed: from } : { field, from, to };
    }),
  }));
  return { changes, harms: preview.harms, warnings: preview.warnings };
}

export function previewLines(preview: Preview, maxChanges: number): string[] {
  const changes = changesBySubject(preview);
  const lines = changes.slice(0, maxChanges).flatMap((change) => {
    const { sign, style } = ACTIONS[change.action];
    const place = change.where ? `  ${styled('dim', escapeUnprintable(change.where))}` : '';
    const fields = change.fields.map((field) => escapeUnprintable(`    ${describeField(field, change.action)}`));
    return [styled(style, escapeUnprintable(`${sign} ${subjectOf(change)}`)) + place, ...fields];
  });
  const all = [
    ...lines,
    ...(changes.length > maxChanges ? [`and ${changes.length - maxChanges} more`] : []),
    ...section('Warnings', remarkLines(preview.warnings)),
    ...section('Harm', remarkLines(preview.harms)),
  ];
  return all.length > 0 ? [...all.slice(lines.length > 0 ? 0 : 1), ''] : [];
}

export function summaryOf(preview: Preview, isDone: boolean): string {
  const counts = Array.from(
    groupBy(changesBySubject(preview), ({ action }) => action),
    ([action, { length }]) => (isDone ? `${length} ${ACTIONS[action].done}` : `${length} to ${action}`),
  );
  if (counts.length === 0) return `No changes${preview.warnings.length > 0 ? '' : ': the cell matches the files'}.`;
  return `${isDone ? 'Applied: ' : ''}${counts.join(', ')}.`;
}

export function describeRemark({ where, message }: Remark): string {
  return `${where ? `${where}: ` : ''}${withSizes(message)}`;
}

function remarkLines(remarks: readonly Remark[]): string[] {
  const others = remarks.length - MAX_REMARKS;
  const lines = remarks.slice(0, MAX_REMARKS).map(describeRemark).map(escapeUnprintable);
  return others > 0 ? [...lines, `and ${formatCount(others, 'other')}; --json lists all`] : lines;
}

function describeField({ path, from, to }: FieldChange, action: PlannedChange['action']): string {
  const field = path.map(classLabel).join('.');
  if (field !== 'topologyLevels' && Array.isArray(from ?? []) && Array.isArray(to ?? [])) {
    const [before, after] = [new Set(from as string[]), new Set(to as string[])];
    const [added, removed] = [
      [...after].filter((each) => !before.has(each)),
      [...before].filter((each) => !after.has(each)),
    ];
    return `${field}: ${[...added.map((each) => `+${each}`), ...removed.map((each) => `-${each}`)].join(' ')}`;
  }
  const isAmount = path.some((key) => ['inventory', 'quota', 'limit'].includes(key));
  const resourceClass = isAmount ? path.findLast((key) => isSized(key) || key === 'GPU_MILLI') : undefined;
  const format = (value: unknown, key = path.at(-1)): string => {
    if (value === undefined) return '(not set)';
    if (typeof value === 'number' && resourceClass && key !== 'allocationRatio')
      return formatAmount(resourceClass, value);
    if (isObject(value))
      return `{${Object.entries(value)
        .map(([inner, each]) => `${inner}: ${format(each, inner)}`)
        .join(', ')}}`;
    return typeof value === 'string' ? value : stringifyJson(value);
  };
  return `${field}: ${action === 'add' ? '' : `${format(from)} -> `}${format(to)}`;
}
