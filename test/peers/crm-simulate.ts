import { execa } from 'execa';
import type { Assignment, ColdStart } from './cold-start.ts';

export type PlacementStrategy = 'default' | 'balanced' | 'minimal';

export async function pacemakerVersion(): Promise<string> {
  return (await crmSimulate(['--version'])).split('\n')[0] ?? '';
}

/** Only simulates: crm_simulate reads the cluster from stdin, and no Pacemaker daemon runs. */
export async function runInPacemaker(start: ColdStart, strategy: PlacementStrategy): Promise<Assignment> {
  const output = await crmSimulate(['--xml-pipe', '--run', '--output-as=xml'], cibOf(start, strategy));
  const starts = output.matchAll(/<rsc_action action="start" resource="(\w+)" node="(\w+)"\/>/g);
  return new Map([...starts].map(([, resource = '', node = '']) => [resource, node]));
}

async function crmSimulate(options: readonly string[], input = ''): Promise<string> {
  // Debian installs it in /usr/sbin, which is only on root's PATH.
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const result = await execa('crm_simulate', options, { input, env, reject: false });
  if (result.code === 'ENOENT') throw new Error('Install crm_simulate ("apt-get install pacemaker-cli-utils").');
  if (result.failed) throw result;
  return result.stdout;
}

function cibOf({ nodes, resources }: ColdStart, strategy: PlacementStrategy): string {
  const options = { 'stonith-enabled': 'false', 'placement-strategy': strategy };
  const members = nodes.map(
    ({ name, capacity }) => `<node id="${name}" uname="${name}">${setOf('utilization', name, capacity)}</node>`,
  );
  const primitives = resources.map(
    ({ name, priority, needs }) => `<primitive id="${name}" class="ocf" provider="pacemaker" type="Dummy">
      ${setOf('meta_attributes', name, { priority })}${setOf('utilization', name, needs)}
    </primitive>`,
  );
  const states = nodes.map(
    ({ name }) =>
      `<node_state id="${name}" uname="${name}" in_ccm="true" crmd="online" join="member" expected="member"/>`,
  );
  return `<cib validate-with="pacemaker-3.0" admin_epoch="0" epoch="1" num_updates="0" have-quorum="1">
    <configuration>
      <crm_config>${setOf('cluster_property_set', 'cluster', options)}</crm_config>
      <nodes>${members.join('')}</nodes>
      <resources>${primitives.join('')}</resources>
      <constraints/>
    </configuration>
    <status>${states.join('')}</status>
  </cib>`;
}

function setOf(tag: string, owner: string, values: Readonly<Record<string, string | number>>): string {
  const id = `${owner}-${tag}`;
  const pairs = Object.entries(values).map(
    ([name, value]) => `<nvpair id="${id}-${name}" name="${name}" value="${value}"/>`,
  );
  return `<${tag} id="${id}">${pairs.join('')}</${tag}>`;
}
