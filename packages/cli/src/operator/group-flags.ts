import { type GroupRule, quote } from '@berth/api';
import { InvalidArgumentError } from 'commander';
import { pairOf, parseAmount, parseName, repeated } from './arguments.ts';
import { BadInput, type OperatorCommand } from './command.ts';

type FlagRule = Omit<GroupRule, 'name'> & { readonly name?: string; readonly level: string };

export interface GroupOptions {
  readonly apart?: FlagRule[];
  readonly together?: FlagRule[];
  readonly partition?: FlagRule[];
  readonly group?: string;
}

const FLAGS = { 'anti-affinity': 'apart', affinity: 'together', partition: 'partition' };

export function addGroupOptions(command: OperatorCommand): OperatorCommand {
  return command
    .optionsGroup('Groups (repeat and combine; after the level may come ,soft ,name=GROUP ,max-moving=N):')
    .option(
      '--apart <level>',
      'no two instances in one host, rack or zone; rack,max=2 allows two, and rack,soft only prefers it',
      repeated(ruleParserFor('anti-affinity')),
    )
    .option('--together <level>', 'all instances in one host, rack or zone', repeated(ruleParserFor('affinity')))
    .option(
      '--partition <level=name>',
      "in no host, rack or zone with the group's other partitions",
      repeated(ruleParserFor('partition')),
    )
    .option('--group <name>', 'share these rules with the other workloads of this group', parseName);
}

/**
 * The first rule without a name takes the group's, and the others add their flag and level to it. They are sorted, so
 * that workloads share the same groups in whatever order their flags come.
 */
export function groupsOf(options: GroupOptions, defaultGroup: string): GroupRule[] | undefined {
  const { apart = [], together = [], partition = [], group } = options;
  const rules = [apart, together, partition].flatMap((each) => each.toSorted(byLevel));
  const unnamed = rules.filter(({ name }) => name === undefined);
  if (group && unnamed.length === 0)
    throw new BadInput('--group needs its rule: add --apart, --together or --partition, without a name of its own.');
  const labels = unnamed.map(labelOf);
  const twice = unnamed.find((rule, index) => labels.indexOf(labelOf(rule)) < index);
  if (twice)
    throw new BadInput(`--${FLAGS[twice.policy]} ${twice.level} is given twice. For two groups, add ,name=GROUP.`);
  const first = unnamed.find(({ soft }) => !soft) ?? unnamed[0];
  const base = group ?? defaultGroup;
  const groups = rules.map((rule) => ({ name: rule === first ? base : `${base}/${labelOf(rule)}`, ...rule }));
  return groups.length > 0 ? groups : undefined;
}

function labelOf({ soft, policy, level }: FlagRule): string {
  return `${soft ? 'soft-' : ''}${FLAGS[policy]}-${level}`;
}

function byLevel(one: FlagRule, other: FlagRule): number {
  return Number(other.level === 'host') - Number(one.level === 'host') || one.level.localeCompare(other.level, 'en');
}

function ruleParserFor(policy: GroupRule['policy']): (text: string) => FlagRule {
  return (text) => {
    const [head = '', ...settings] = text.split(',').map((each) => each.trim());
    const [level, partition] = policy === 'partition' ? pairOf(parseName)(head) : [head];
    const rule: FlagRule = { policy, level: parseName(level), ...(partition && { partition }) };
    return Object.assign(rule, ...settings.map((setting) => parseSetting(setting, policy)));
  };
}

function parseSetting(text: string, policy: GroupRule['policy']): object {
  if (text === 'soft') return { soft: true };
  const [key, value = ''] = text.includes('=') ? pairOf(String)(text) : [];
  if (key === 'name') return { name: parseName(value) };
  if (key === 'max-moving') return { maxMoving: parseAmount(value) };
  if (key === 'max' && policy === 'anti-affinity') return { max: parseAmount(value) };
  const known = `soft, ${policy === 'anti-affinity' ? 'max=N, ' : ''}name=GROUP or max-moving=N`;
  throw new InvalidArgumentError(`${quote(text)} is not ${known}. For another level, repeat the flag.`);
}
