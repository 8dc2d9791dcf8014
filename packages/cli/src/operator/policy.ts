import { isObject, type PolicyDocument, policySchema, readPolicyValue } from '@berth/api';
import type { Berth, Command as CellCommand } from '@berth/client/library';
import type { Command } from 'commander';
import { table } from '../output/table.ts';
import { type JsonOption, show } from '../output/terminal.ts';
import { type Pair, pairOf, repeated } from './arguments.ts';
import { addCommand, addDefaultCommand, BadInput } from './command.ts';
import { showResult } from './output.ts';

export function addPolicy(program: Command): void {
  const examples = [
    'policy set strategy=pack maxInstancesPerHost=40',
    'policy set allocationRatios.VCPU=4 evacuateAfterSeconds=10m',
  ];
  const parent = addCommand(program, 'policy', "show or change the cell's policy", ['policy', ...examples]);
  addDefaultCommand(parent, 'show every key, and whether it was set', ['policy']).clientAction(
    async (berth, options: JsonOption) => show(await berth.policy(), options, policyLines),
  );
  const listExample = "policy set 'topologyLevels=[rack, row, zone]'";
  addCommand(parent, 'set', 'change keys; it takes effect at once', [...examples, listExample])
    .argument(
      '<key=value...>',
      'a value is YAML, a time such as 10m, a share such as 80%, or none',
      repeated(pairOf(String)),
    )
    .clientAction(setPolicy);
  addCommand(parent, 'reset', 'give keys their defaults again', ['policy reset strategy costs.near'])
    .argument('<key...>')
    .clientAction((berth, keys: string[], options: JsonOption) => {
      const cleared = keys.map((key): Pair => [key, 'null']);
      return setPolicy(berth, cleared, options);
    });
}

async function setPolicy(berth: Berth, pairs: readonly Pair[], options: JsonOption): Promise<void> {
  const policy = new Map<string, unknown>();
  for (const [path, text] of pairs) {
    const [, key = path, inner] = /^([^.]+)\.(.+)$/s.exec(path) ?? [];
    const value = readPolicyValue(key, inner, await readYaml(path, text));
    if (value instanceof Error) throw new BadInput(`${path} ${value.message}.`);
    policy.set(key, inner === undefined ? value : { ...(policy.get(key) as object), [inner]: value });
  }
  const command = { type: 'policy.set', policy: Object.fromEntries(policy) } as CellCommand;
  showResult(await berth.command(command), options, { invalid: '"berth policy" shows the keys.' });
}

async function readYaml(path: string, text: string): Promise<unknown> {
  const { parse } = await import('yaml');
  if (text.trim() === '') throw new BadInput(`${path} has no value. "berth policy reset" restores a default.`);
  try {
    return parse(text, { logLevel: 'error', maxAliasCount: 0 });
  } catch {
    throw new BadInput(`The value of ${path} is not YAML. Write it like 4, pack, true or [rack, zone].`);
  }
}

function policyLines({ policy, set }: PolicyDocument): string[] {
  const setKeys = new Set(flatten(set).flatMap(([key, value]) => (value === undefined ? [] : key)));
  return table(
    ['KEY', 'VALUE', 'FROM'],
    flatten(policy).map(([key, value]) => [
      key,
      Array.isArray(value) ? `[${value.join(', ')}]` : String(value ?? '-'),
      setKeys.has(key) ? { text: 'set', style: 'green' } : { text: 'default', style: 'dim' },
    ]),
  );
}

/** Lists every policy key, including unset ones, under the dotted names that `policy set` takes. */
function flatten(policy: Readonly<Record<string, unknown>>): Pair<unknown>[] {
  return Object.keys(policySchema.shape).flatMap((key): Pair<unknown>[] => {
    const value = policy[key];
    if (!isObject(value)) return [[key, value]];
    const entries = Object.entries(value).map(([inner, each]): Pair<unknown> => [`${key}.${inner}`, each]);
    return entries.length > 0 ? entries : [[key, undefined]];
  });
}
