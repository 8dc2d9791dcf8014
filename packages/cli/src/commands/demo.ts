import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Client, sendAll, withLogClient } from '@berth/client';
import { ComputeReporter, thisMachine } from '@berth/compute-reporter';
import { loadPlugins } from '@berth/plugins';
import { Bell, type Context, runTogether } from '@berth/runtime';
import { transientBackend } from '../backend.ts';
import { standInForAgents } from '../demo/agents.ts';
import { SAMPLE_FLEET, SAMPLE_FLEET_SUMMARY } from '../demo/fleet.ts';
import { keepTrafficFlowing } from '../demo/traffic.ts';
import { RESIDENTS, SAMPLE_REQUESTS } from '../demo/workloads.ts';
import { gatewayAddress } from '../gateway-access.ts';
import { named, processContext } from '../process-context.ts';
import { clientPublisher, type Publish } from '../publishers.ts';
import { resultLines } from '../result-lines.ts';
import type { Settings } from '../settings.ts';
import { print, printable, styled } from '../terminal.ts';
import { type Companion, runWholeCell } from '../whole-cell.ts';

/** It reads no setting about brokers or the data folder, so it can't touch a user's cell. */
export async function demo(settings: Settings): Promise<void> {
  const context = processContext(settings);
  const plugins = await loadPlugins(settings.get('plugin'));
  const backend = transientBackend(context);
  const tour: Companion = (url, outer) =>
    withLogClient({ log: backend.log, newId: randomUUID }, outer, (client, inner) =>
      runTogether(inner, [
        (own) => standInForAgents(backend.log, own),
        (own) => reportAndTour(client, url, own),
      ]),
    );
  await runWholeCell(backend, await gatewayAddress(settings), plugins, [tour], context);
}

/** The tour follows this machine's first report, so that the fleet is whole by the time it invites a look. */
function reportAndTour(client: Client, url: string, context: Context): Promise<void> {
  const reported = new Bell(context.clock);
  const send = clientPublisher(client, context);
  const publish: Publish = (reports) => send(reports).then(() => reported.ring());
  return runTogether(context, [
    async (inner) => {
      await reported.wait(inner.signal);
      await placeSamples(client);
      await sendAll(client, RESIDENTS);
      printNextSteps(url);
      await keepTrafficFlowing(client, inner);
    },
    (inner) =>
      new ComputeReporter({ publish, source: thisMachine() }, named('compute-reporter', inner)).run(),
  ]);
}

async function placeSamples(client: Client): Promise<void> {
  await sendAll(client, SAMPLE_FLEET);
  print(`\nThe demo's fleet: ${SAMPLE_FLEET_SUMMARY} and this machine, ${printable(hostname())}.`);
  for (const { story, boot } of SAMPLE_REQUESTS) {
    const results = await sendAll(client, [{ type: 'boot', ...boot }]);
    print(['', styled('bold', story), ...results.flatMap((result) => resultLines(result))].join('\n'));
  }
}

function printNextSteps(url: string): void {
  const berth = `node ${shellPath('berth.js')}`;
  print(`
Other workloads now come and go, and the demo stands in for the hosts' agents.

${styled('bold', `The dashboard is at ${url}/`)}

In another terminal, from this folder, try:

  ${berth} send ${shellPath('../examples/boot.yaml')} --url ${url}
  curl ${url}/v1/workloads/web
  curl ${url}/v1/providers/vm-a01/assignments
  curl ${url}/v1/messages -d '{"type": "release", "workload": "db"}'
  ${berth} --help

Ctrl-C stops it. The demo keeps nothing; \`${berth} up\` starts an empty cell that keeps its ledger.`);
}

/** A file beside the built command, as a word that can be pasted into a shell here. */
function shellPath(fromBundle: string): string {
  const path = relative('', fileURLToPath(new URL(fromBundle, import.meta.url)));
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
