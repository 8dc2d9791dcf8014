import { cpus } from 'node:os';
import type { AssignmentsDocument, ProviderDocument, ProviderNodeDocument, Result } from '@berth/api';
import { expect, it, vi } from 'vitest';
import { BOOT, HOST } from '../cli/berth.fixture.ts';
import { type RunningCell, WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logged, newCell } from './cell.fixture.ts';
import { describeWithServers } from './servers.ts';

const ASSIGNMENTS = '/v1/providers/h1/assignments';

async function startGateway(cell: RunningCell) {
  const { url } = await logged(cell.launch('gateway', '--port=0'), 'ready');
  async function call<Body>(path: string, init?: RequestInit): Promise<Body> {
    const response = await fetch(`${url}${path}`, init);
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as Body;
  }
  return {
    post: (message: unknown) => call<Result>('/v1/messages', { method: 'POST', body: JSON.stringify(message) }),
    /**
     * Retries after an error, as an agent does, because reads are refused while the view is being built or is stale.
     */
    get: <Body>(path: string) => vi.waitFor(() => call<Body>(path), WAIT_OPTIONS),
  };
}

function coresOf({ inventory, children }: ProviderNodeDocument): number {
  return children.reduce((sum, child) => sum + coresOf(child), inventory.VCPU?.total ?? 0);
}

describeWithServers('through the gateway', () => {
  it('an agent gets its spec, reports with its claim id, and finds its assignments again after everything restarts', async () => {
    const cell = newCell();
    const [gateway] = await Promise.all([startGateway(cell), cell.start()]);
    const spec = { image: 'debian-13' };
    await gateway.post(HOST);
    const idle = await gateway.get<AssignmentsDocument>(ASSIGNMENTS);
    expect(idle.assignments).toEqual([]);

    const longPoll = gateway.get<AssignmentsDocument>(`${ASSIGNMENTS}?after=${idle.revision}`);
    const { placements } = await cell.sendOne({ ...BOOT, spec });
    const claim = placements?.[0]?.claim;
    const work = {
      workload: 'web',
      instance: 0,
      uid: expect.any(String),
      claim,
      allocations: { h1: { VCPU: 3 } },
      spec,
    };
    expect((await longPoll).assignments).toEqual([{ ...work, state: 'starting' }]);

    const instanceRef = { provider: 'h1', workload: 'web', instance: 0 };
    await gateway.post({ type: 'instance.finished', ...instanceRef, claim: 'a-stale-claim' });
    await gateway.post({ type: 'instance.started', ...instanceRef, claim });
    const running = { assignments: [{ ...work, state: 'running' }] };
    expect(await gateway.get(ASSIGNMENTS)).toMatchObject(running);

    await Promise.all(cell.services.map((service) => service.stop()));
    const [restarted] = await Promise.all([startGateway(cell), cell.start()]);
    await restarted.post(HOST);
    expect(await restarted.get(ASSIGNMENTS)).toMatchObject(running);

    await restarted.post({ type: 'instance.finished', ...instanceRef, claim });
    expect(await restarted.get(ASSIGNMENTS)).toMatchObject({ assignments: [] });
  });

  it("the compute-reporter's own machine is registered and accepts a boot", async () => {
    const cell = newCell();
    cell.launch('compute-reporter', '--name=this-machine');
    const [gateway] = await Promise.all([startGateway(cell), cell.start()]);

    const machine = await gateway.get<ProviderDocument>('/v1/providers/this-machine');

    expect(machine).toMatchObject({ down: false, available: true });
    expect(coresOf(machine)).toSatisfy((cores: number) => cores >= 1 && cores <= cpus().length);
    const loadOf = async () => (await gateway.get<ProviderDocument>('/v1/providers/this-machine')).load;
    await expect.poll(loadOf, WAIT_OPTIONS).toEqual({ cpu: expect.any(Number), memory: expect.any(Number) });
    expect(await gateway.post({ ...BOOT, resources: { VCPU: 1, MEMORY_MB: 64 } })).toMatchObject({
      status: 'placed',
      placements: [{ host: 'this-machine' }],
    });
  });
});
