import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Context, Notifier, runUntilFirstExit } from '@berth/base';
import { escapeUnprintable } from '@berth/base/program';
import { createProcessContext } from '@berth/base/service';
import type { Settings } from '@berth/base/settings';
import { type Client, sendAll, withLogClient } from '@berth/client';
import { clientPublisher, type Publish } from '@berth/compute-reporter';
import { loadPlugins } from '@berth/engine';
import { readHttpOptions } from '@berth/gateway/main';
import { MemoryLog, MemoryView } from '@berth/transport';
import { SAMPLE_FLEET, SAMPLE_FLEET_SUMMARY } from '../demo/fleet.ts';
import { generateTraffic, runFakeAgents } from '../demo/traffic.ts';
import { LONG_RUNNING_BOOTS, SAMPLE_REQUESTS, SAMPLE_TENANTS } from '../demo/workloads.ts';
import { resultLines } from '../output/result-lines.ts';
import { print, styled } from '../output/terminal.ts';
import { type ExtraTask, reportLocalMachine, runAllServices } from './up.ts';

/** Runs `berth up --demo`. It ignores the Kafka, Redis and data folder settings, so it can't touch a real cell. */
export async function demo(settings: Settings): Promise<void> {
  const context = createProcessContext(settings);
  const plugins = await loadPlugins(settings.get('plugin'));
  const backend = { cell: 'demo', log: new MemoryLog({ clock: context.clock }), view: new MemoryView() };
  const demoTask: ExtraTask = (url, outer) =>
    withLogClient({ log: backend.log, newId: randomUUID }, outer, (client, inner) =>
      runUntilFirstExit(inner, [
        (own) => runFakeAgents(backend.log, own),
        (own) => reportMachineAndRunSamples(client, url, own),
      ]),
    );
  await runAllServices(backend, await readHttpOptions(settings, context), plugins, [demoTask], context);
}

/** The samples wait for this machine's first report, so that the fleet is complete when the URL is printed. */
function reportMachineAndRunSamples(client: Client, url: string, context: Context): Promise<void> {
  const reported = new Notifier(context.clock);
  const send = clientPublisher(client, context);
  const publish: Publish = async (reports, providers) => {
    const conflicts = await send(reports, providers);
    reported.notify();
    return conflicts;
  };
  return runUntilFirstExit(context, [
    async (inner) => {
      await reported.wait(inner.signal);
      await placeSamples(client);
      await sendAll(client, LONG_RUNNING_BOOTS);
      printNextSteps(url);
      await generateTraffic(client, inner);
    },
    (inner) => reportLocalMachine(publish, inner),
  ]);
}

async function placeSamples(client: Client): Promise<void> {
  await sendAll(client, [...SAMPLE_FLEET, ...SAMPLE_TENANTS]);
  print(`\nThe demo's fleet: ${SAMPLE_FLEET_SUMMARY} and this machine, ${escapeUnprintable(hostname())}.`);
  for (const { description, boot } of SAMPLE_REQUESTS) {
    const results = await sendAll(client, [{ type: 'boot', ...boot }]);
    print(['', styled('bold', description), ...results.flatMap((result) => resultLines(result))].join('\n'));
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
  ${berth} tenants --url ${url}
  ${berth} --help

Ctrl-C stops it. The demo keeps nothing; \`${berth} up\` starts an empty cell that keeps its ledger.`);
}

/** Returns the path of a file beside the built command, relative to the working folder and quoted for a shell. */
function shellPath(fromBundle: string): string {
  const path = relative('', fileURLToPath(new URL(fromBundle, import.meta.url)));
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
