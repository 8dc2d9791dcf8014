// These tests use the client as the npm package exports it, from dist/.
import { connect } from 'berth';
import { expect, it, onTestFinished } from 'vitest';
import { BOOT, HOST, launch } from '../cli/berth.fixture.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logged, newCell } from './cell.fixture.ts';
import { describeWithServers, servers } from './servers.ts';

async function next<Item>(items: AsyncIterator<Item>, wanted: (item: Item) => boolean): Promise<Item> {
  for (;;) {
    const { done, value } = await items.next();
    if (done) throw new Error('the loop ended early');
    if (wanted(value)) return value;
  }
}

describeWithServers('the typed client', () => {
  it.each(['Kafka', 'HTTP'])('boots, repeats a request, reads, and receives notifications over %s', async (way) => {
    const cell = newCell();
    const [gateway] = await Promise.all([logged(cell.launch('gateway', '--port=0'), 'ready'), cell.start()]);
    const url = String(gateway.url);
    const kafka = way === 'Kafka' && { brokers: servers().kafkaBrokers, cell: cell.name };
    const berth = await connect({ url, ...kafka, timeoutMs: WAIT_OPTIONS.timeout, retries: Infinity });
    onTestFinished(() => berth.close());
    const stream = berth.results();
    await stream.opened;
    const results = stream[Symbol.asyncIterator]();
    const lists = berth.assignments('h1')[Symbol.asyncIterator]();
    const listOf = (workload: string) => next(lists, ({ assignments }) => assignments[0]?.workload === workload);

    expect(await berth.report(HOST)).toMatchObject({ status: 'applied' });
    const boot = { ...BOOT, id: 'r1', spec: { image: 'debian-13' } };
    expect(await berth.boot(boot)).toMatchObject({ status: 'placed', placements: [{ host: 'h1' }] });
    expect(await berth.boot(boot)).toMatchObject({ status: 'placed', repeat: true });
    expect((await listOf('web')).assignments).toMatchObject([{ spec: boot.spec }]);

    const urgent = await berth.boot({ ...BOOT, workload: 'urgent', priority: 9 });
    expect(urgent.evicts).toMatchObject([{ workload: 'web' }]);
    expect(await next(results, ({ status }) => status === 'evicted')).toMatchObject({ id: 'r1' });
    expect((await listOf('urgent')).assignments).toHaveLength(1);
    expect(await berth.workload('web')).toMatchObject({ status: 'waiting' });

    const small = { workload: 'small', resources: { VCPU: 1 } };
    const { boots } = await berth.batch({ boots: [small, { ...BOOT, workload: 'large' }] });
    expect(boots).toMatchObject([{ status: 'placed' }, { status: 'refused' }]);
    expect(await berth.boot({ ...small, cont: 2 })).toMatchObject({ status: 'invalid' });

    if (way === 'HTTP') {
      await launch(['compute-reporter', '--name=over-http', `--url=${url}`]).ready;
      expect(await berth.provider('over-http')).toMatchObject({ down: false });
    }
    await berth.close();
    await expect(next(results, () => false)).rejects.toThrow('ended early');
  });

  it('times out without a scheduler, and the request still takes effect once', async () => {
    const cell = newCell();
    await cell.start(0);
    const berth = await connect({ brokers: servers().kafkaBrokers, cell: cell.name });
    onTestFinished(() => berth.close());
    await berth.report(HOST);
    const failure = await berth.boot(BOOT, { timeoutMs: 1000 }).catch((error) => error);
    expect(failure).toMatchObject({ name: 'NoAnswer', code: 'timeout', unsent: false });

    cell.launch('scheduler');
    expect(await berth.boot({ ...BOOT, id: failure.id })).toMatchObject({ id: failure.id, status: 'placed' });
    expect(await cell.workloads()).toMatchObject([{ instances: [{ claim: 'c1' }] }]);
  });
});
