import type { HistoryEvent } from '@berth/api';
import { connect } from '@berth/client/library';
import { expect, it, onTestFinished } from 'vitest';
import { freePort, LOOPBACK } from '../../deploy/local/loopback.ts';
import { ExternalKafkaClient } from '../../packages/transport/src/testing/external-client.fixture.ts';
import { at, readToEnd } from '../../packages/transport/src/testing/records.fixture.ts';
import { folderWith } from '../cli/berth.fixture.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { usageFromLedger } from '../harness/usage-from-ledger.ts';
import { newCell } from './cell.fixture.ts';
import { describeWithServers, servers } from './servers.ts';

const BOOTS = 3000;
const boots = (prefix: string) =>
  Array.from({ length: BOOTS }, (_, number) => ({
    type: 'boot',
    workload: `${prefix}${number}`,
    tenant: `t${number % 7}`,
    resources: { VCPU: 1 + (number % 3) },
  }));

describeWithServers('the history and usage on Kafka', () => {
  it('stay exact through a takeover and a new gateway, and a stream resumes in every partition', async () => {
    const cell = newCell();
    const port = await freePort();
    const launchGateway = async () => cell.launch('gateway', `--port=${port}`, `--data-dir=${await folderWith()}`);
    const gateway = await launchGateway();
    const { writer } = await cell.start();
    await Promise.all([gateway.ready, cell.launch('placement-state', '--history-days=2').ready]);
    const berth = await connect({ url: `http://${LOOPBACK}:${port}` });
    onTestFinished(() => berth.close());
    await cell.sendOne({ type: 'provider.inventory', provider: 'h1', inventory: { VCPU: 1e6 } });
    const streamed: unknown[] = [];
    const stream = berth.results({ resumeMs: WAIT_OPTIONS.timeout });
    await stream.opened;
    const streaming = (async () => {
      for await (const { workload } of stream) streamed.push(workload);
    })();

    await cell.sendTogether(boots('a'));
    const answers = cell.sendTogether(boots('b'));
    await expect.poll(() => streamed.length, { ...WAIT_OPTIONS, interval: 1 }).toBeGreaterThan(BOOTS);
    await Promise.all([writer.stop('SIGKILL'), gateway.stop('SIGKILL')]);
    await answers;
    await (await launchGateway()).ready;
    const names = [...boots('a'), ...boots('b')].map(({ workload }) => workload).sort();
    await expect.poll(() => streamed.length, WAIT_OPTIONS).toBeGreaterThanOrEqual(names.length);
    expect(streamed.toSorted()).toEqual(names);

    const events: HistoryEvent[] = [];
    for await (const event of berth.history({ provider: 'h1' })) events.push(event);
    expect(events.flatMap(({ type, workload }) => (type === 'placed' ? workload : [])).sort()).toEqual(names);
    for (let number = 0; number < 20; number++) {
      const { time } = await berth.release({ workload: `a${number}` });
      const { items } = await (
        await fetch(`http://${LOOPBACK}:${port}/v1/history?workload=a${number}&from=${time}`)
      ).json();
      expect(items).toMatchObject([{ type: 'released', tenant: `t${number % 7}` }]);
    }
    const { from, to, items } = await berth.usage({ from: events[BOOTS / 2]?.time });
    expect(items).toHaveLength(7);
    expect(items).toEqual(
      usageFromLedger(await readToEnd(cell.log, at('ledger', 0)), Date.parse(from), Date.parse(to)),
    );

    const external = new ExternalKafkaClient(servers().kafkaBrokers);
    expect(await external.settingsOf(`${cell.name}.history`)).toMatchObject({ 'retention.ms': '172800000' });
    expect(await external.settingsOf(`${cell.name}.usage`)).toMatchObject({ 'retention.ms': '37152000000' });
    await berth.close();
    await streaming;
  });
});
