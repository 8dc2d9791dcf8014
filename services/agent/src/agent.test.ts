import { describe, expect, it } from 'vitest';
import { listed, ScriptedHost } from './agent.fixture.ts';

const WEB = listed('web', 'c1', { state: 'running' });
const LARGER = { h1: { VCPU: 2 } };

async function hostRunningWeb(options?: { movesLive: boolean }, evacuateAfterSeconds?: number) {
  const host = new ScriptedHost(options);
  await host.startAgent();
  expect(await host.assign([WEB], { evacuateAfterSeconds })).toEqual(['start c1', 'started c1']);
  return host;
}

describe('starts and stops', () => {
  it('stops a victim before it starts anything, and confirms the list only then', async () => {
    const host = await hostRunningWeb();
    host.outcomes.set('remove c1', 10_000);
    expect(await host.assign([listed('db', 'c2')])).toEqual([]);
    expect([await host.after(9000), host.isConfirmed]).toEqual([[], false]);
    expect([await host.after(1000), host.isConfirmed]).toEqual([['remove c1', 'start c2', 'started c2'], true]);
  });

  it('lets nothing wait for a slow start, and cancels it when it leaves the list', async () => {
    const host = await hostRunningWeb();
    const [slow, quick] = [listed('slow', 'c2'), listed('quick', 'c3')];
    host.outcomes.set('start c2', 3_600_000);
    expect([await host.assign([WEB, slow]), host.isConfirmed]).toEqual([[], true]);
    expect(await host.assign([slow, quick])).toEqual(['remove c1', 'start c3', 'started c3']);
    expect(await host.assign([quick, listed('next', 'c4')])).toEqual(['start c2 aborted', 'start c4', 'started c4']);
  });

  it('starts nothing while a victim cannot be stopped', async () => {
    const host = await hostRunningWeb();
    host.outcomes.set('remove c1', 'busy');
    await host.assign([listed('db', 'c2')]);
    expect([await host.after(600_000), host.isConfirmed]).toEqual([[], false]);
    host.outcomes.clear();
    expect(await host.after(60_000)).toEqual(['remove c1', 'start c2', 'started c2']);
  });

  it('keeps reading the list while a stop is slow, so that later victims stop too', async () => {
    const host = await hostRunningWeb();
    await host.assign([WEB, listed('db', 'c2')]);
    host.outcomes.set('remove c1', 60_000);
    await host.assign([listed('db', 'c2')]);
    await host.assign([]);
    expect([await host.after(2000), host.isConfirmed]).toEqual([['remove c2'], false]);
    expect([await host.after(58_000), host.isConfirmed]).toEqual([['remove c1'], true]);
  });

  it('starts nothing in the room that a resize frees, until that is free', async () => {
    const host = await hostRunningWeb();
    await host.assign([{ ...WEB, allocations: LARGER }]);
    host.updatesLive = false;
    host.outcomes.set('stop c1', 30_000);
    expect(await host.assign([WEB, listed('db', 'c2')])).toEqual([]);
    expect((await host.after(30_000)).slice(0, 3).sort()).toEqual(['start c1', 'start c2', 'stop c1']);
  });

  it("prefers a start's own error to what the driver lists afterwards", async () => {
    const host = await hostRunningWeb();
    host.outcomes.set('start c2', 'no such network');
    await host.assign([WEB, listed('db', 'c2')]);
    host.locals.set('db', { label: { ...host.locals.get('web').label, uid: 'db', claim: 'c2' }, state: 'failed' });
    expect(await host.assign([WEB, listed('db', 'c2')])).toEqual(['failed c2 no such network']);
  });

  it('goes on if only the files of an ended instance cannot be removed', async () => {
    const host = await hostRunningWeb();
    await host.becomes('web', { state: 'finished' });
    host.outcomes.set('remove c1', 'busy');
    expect(await host.assign([listed('db', 'c2')])).toEqual(['start c2', 'started c2']);
    host.outcomes.clear();
    expect(await host.after(60_000)).toEqual(['remove c1']);
  });

  it("reports a failed start in the driver's words, and doesn't try that claim again", async () => {
    const host = await hostRunningWeb();
    host.outcomes.set('start c2', 'no such image');
    expect(await host.assign([WEB, listed('db', 'c2')])).toEqual(['failed c2 no such image']);
    expect(await host.after(600_000)).toEqual([]);
    expect(await host.assign([WEB, listed('db', 'c3')])).toEqual(['start c3', 'started c3']);
  });

  it.each([
    [{ state: 'finished' }, 'finished c1'],
    [{ state: 'failed', message: 'it crashed' }, 'failed c1 it crashed'],
    [undefined, 'failed c1 it is no longer running, and the agent did not stop it'],
  ] as const)('reports an instance that becomes %j, and never starts it again', async (change, report) => {
    const host = await hostRunningWeb();
    expect(await host.becomes('web', change)).toEqual([report]);
    expect(await host.after(600_000)).toEqual([]);
  });

  it('restarts an instance that was placed here again under another claim, with its data', async () => {
    const host = await hostRunningWeb();
    expect(await host.assign([listed('web', 'c2')])).toEqual(['stop c1', 'start c2', 'started c2']);
  });

  it('resizes in place, or else by a restart', async () => {
    const host = await hostRunningWeb();
    expect(await host.assign([{ ...WEB, allocations: LARGER }])).toEqual(['update c1']);
    host.updatesLive = false;
    expect(await host.assign([WEB])).toEqual(['stop c1', 'start c1', 'started c1']);
  });

  it('cleans a node after its instance has stopped, and tries again after a failure', async () => {
    const host = await hostRunningWeb();
    host.outcomes.set('clean c1', 'the BMC is busy');
    expect(await host.assign([], { cleaning: 'c1' })).toEqual(['remove c1']);
    host.outcomes.clear();
    expect(await host.after(60_000)).toEqual(['clean c1', 'cleaned c1']);
  });

  it('prunes the pools after an instance with a share has gone, at most once a minute, and every six hours', async () => {
    const host = await hostRunningWeb();
    const [first, second] = ['c2', 'c3'].map((claim) =>
      listed(claim, claim, { allocations: { pool: { DISK_GB: 1 } } }),
    );
    expect(await host.assign([first, second])).not.toContain('prune');
    expect(await host.assign([second])).toEqual(['remove c2', 'prune']);
    expect([await host.assign([]), await host.after(60_000)]).toEqual([['remove c3'], ['prune']]);
    expect([await host.after(6 * 3_600_000), await host.after(60_000)]).toEqual([[], ['prune']]);
  });

  it('changes nothing while the driver cannot list', async () => {
    const host = await hostRunningWeb();
    host.outcomes.set('list', 'no connection');
    expect([await host.assign([listed('db', 'c2')]), host.isConfirmed]).toEqual([[], false]);
    host.outcomes.clear();
    expect(await host.after(2000)).toEqual(['remove c1', 'start c2', 'started c2']);
  });
});

describe('moves', () => {
  const LEAVING = { ...WEB, state: 'moving', to: 'h2' } as const;

  it('stops an instance that cannot move live, and starts it again if the move is undone', async () => {
    const host = await hostRunningWeb();
    expect(await host.assign([LEAVING])).toEqual(['stop c1', 'stopped c1']);
    expect(await host.assign([WEB])).toEqual(['start c1', 'started c1']);
  });

  it('starts such an instance only once its source has stopped it', async () => {
    const host = await hostRunningWeb();
    expect(await host.assign([WEB, listed('db', 'c3', { from: 'h2' })])).toEqual([]);
    expect(await host.assign([WEB, listed('db', 'c3')])).toEqual(['start c3', 'started c3']);
  });

  it('does not confirm an eviction while the victim is still stopping for a move', async () => {
    const host = await hostRunningWeb();
    host.outcomes.set('stop c1', 10_000);
    await host.assign([LEAVING]);
    expect([await host.assign([listed('db', 'c3')]), host.isConfirmed]).toEqual([[], false]);
    expect(await host.after(10_000)).toEqual(['stop c1', 'remove c1', 'start c3', 'started c3']);
  });

  it('says that a leaving instance has finished, so that it does not run again', async () => {
    const host = await hostRunningWeb();
    host.locals.set('web', { ...host.locals.get('web'), state: 'finished' });
    expect(await host.assign([LEAVING])).toEqual(['finished c1']);
  });

  it('leaves a live move to the destination, also after a restart of the agent', async () => {
    const host = await hostRunningWeb({ movesLive: true });
    expect(await host.assign([LEAVING])).toEqual([]);
    expect(await host.becomes('web', { state: 'moved' })).toEqual([]);
    expect(await host.startAgent()).toEqual([]);
    expect(await host.assign([])).toEqual(['remove c1']);
  });

  it('completes a live move itself if the destination does not, so that it is not undone', async () => {
    const host = await hostRunningWeb({ movesLive: true });
    await host.assign([LEAVING]);
    await host.becomes('web', { state: 'moved' });
    expect(await host.after(10_000)).toEqual(['stopped c1']);
  });

  it('restarts an instance from what is left here, if its move is undone after it has gone', async () => {
    const host = await hostRunningWeb({ movesLive: true });
    await host.assign([LEAVING]);
    await host.becomes('web', { state: 'moved' });
    expect(await host.assign([WEB])).toEqual(['start c1', 'started c1']);
  });

  it('does not restart an instance that was fetched while the agent had an old list', async () => {
    const host = await hostRunningWeb({ movesLive: true });
    host.isReachable = false;
    await host.assign([LEAVING]);
    expect([await host.becomes('web', { state: 'moved' }), await host.after(60_000)]).toEqual([[], []]);
    host.isReachable = true;
    expect(await host.after(10_000)).toEqual(['stopped c1']);
  });

  it('completes a move before it restarts the instance for its new size', async () => {
    const host = Object.assign(await hostRunningWeb({ movesLive: true }), { updatesLive: false });
    const arrived = { ...WEB, allocations: LARGER };
    expect(await host.assign([{ ...arrived, state: 'starting', from: 'h2' }])).toEqual([]);
    expect(await host.assign([arrived])).toEqual(['stop c1', 'start c1', 'started c1']);
  });

  it('fetches an arriving instance, and starts it anew if its source is lost meanwhile', async () => {
    const host = await hostRunningWeb({ movesLive: true });
    expect(await host.assign([WEB, listed('db', 'c3', { from: 'h2' })])).toEqual(['move c3', 'started c3']);
    host.outcomes.set('move c5', 60_000);
    await host.assign([WEB, listed('cache', 'c5', { from: 'h2' })]);
    expect(await host.assign([WEB, listed('cache', 'c5')])).toEqual(['move c5 aborted', 'start c5', 'started c5']);
  });

  it.each([
    [true, ['update c2', 'started c2']],
    [false, ['stop c1', 'start c2', 'started c2']],
  ])('hands over within the host, where updatesLive is %s', async (updatesLive, events) => {
    const host = Object.assign(await hostRunningWeb(), { updatesLive });
    const arriving = listed('web', 'c2', { allocations: LARGER });
    expect(
      await host.assign([
        { ...LEAVING, to: 'h1' },
        { ...arriving, from: 'h1' },
      ]),
    ).toEqual(events);
    expect(await host.assign([{ ...arriving, state: 'running' }])).toEqual([]);
  });
});

describe('recovery', () => {
  it('picks up what runs, reports what ended meanwhile, and starts what a reboot took', async () => {
    const host = await hostRunningWeb();
    const all = [WEB, listed('job', 'c2'), listed('db', 'c3')];
    await host.assign(all);
    host.isReachable = false;
    await host.startAgent();
    await host.becomes('job', { state: 'finished' });
    await host.becomes('db', { state: 'stopped' });
    expect(await host.after(3_600_000)).toEqual([]);
    host.isReachable = true;
    expect((await host.startAgent()).sort()).toEqual(['finished c2', 'start c3', 'started c1', 'started c3']);
  });

  it('keeps trying for minutes to restart an instance that has run, before it gives up its data', async () => {
    const host = await hostRunningWeb();
    host.updatesLive = false;
    host.outcomes.set('start c1', 'the network is not active');
    expect(await host.assign([{ ...WEB, allocations: LARGER }])).toEqual(['stop c1']);
    expect(await host.after(180_000)).toEqual([]);
    expect(await host.after(10_000)).toEqual(['failed c1 the network is not active']);
  });

  it('leaves alone what a wiped or another cell does not know, even if it reuses the claim id', async () => {
    const host = await hostRunningWeb();
    expect(await host.assign([listed('other', 'c1')], { cell: 'two' })).toEqual(['start c1', 'started c1']);
    expect([...host.locals.keys()]).toEqual(['web', 'other']);
    expect((await host.startAgent({ removeUnknown: true })).sort()).toEqual(['remove c1', 'started c1']);
    expect([...host.locals.keys()]).toEqual(['other']);
  });

  it('keeps an instance running that a restored cell lists under another claim', async () => {
    const host = await hostRunningWeb();
    expect(await host.assign([{ ...WEB, claim: 'c7' }], { cell: 'two' })).toEqual(['update c7', 'started c7']);
    expect(await host.assign([])).toEqual(['remove c7']);
  });

  it('stops everything, and deletes nothing, while another machine is the host', async () => {
    const host = await hostRunningWeb();
    expect(await host.assign([], { cell: '' })).toEqual(['stop c1']);
    expect(await host.assign([WEB], { cell: 'one' })).toEqual(['start c1', 'started c1']);
  });
});

describe('when it is cut off', () => {
  it('stops nothing in a cell that does not evacuate', async () => {
    const host = await hostRunningWeb();
    host.isReachable = false;
    expect([await host.after(3_600_000), host.watchdog]).toEqual([[], undefined]);
  });

  it('stops its instances a minute before an evacuation, with the watchdog half a minute later', async () => {
    const host = await hostRunningWeb(undefined, 210);
    await host.after(100_000);
    await host.heartbeat();
    host.isReachable = false;
    expect(host.watchdog).toMatchObject({ killInMs: 270_000 });
    expect(await host.after(239_999)).toEqual([]);
    expect([await host.after(1), host.watchdog]).toEqual([['stop c1'], undefined]);
  });

  it('then starts them again only from a list that it reads after an answered report', async () => {
    const host = await hostRunningWeb(undefined, 210);
    expect(await host.after(300_000)).toEqual(['stop c1']);
    await host.heartbeat();
    expect(await host.after(0)).toEqual(['start c1', 'started c1']);
  });

  it('cuts a slow stop or start short for that, and still reports an instance that had finished', async () => {
    const host = await hostRunningWeb(undefined, 210);
    host.outcomes.set('start c2', 3_600_000);
    await host.assign([WEB, listed('slow', 'c2')]);
    host.isReachable = false;
    await host.becomes('web', { state: 'finished' });
    expect(await host.after(240_000)).toEqual(['start c2 aborted']);
    host.isReachable = true;
    await host.heartbeat();
    expect(await host.after(0)).toEqual(['finished c1']);
  });

  it('counts reports that the cell refuses as silence', async () => {
    const host = Object.assign(await hostRunningWeb(undefined, 210), { isRefused: true });
    await host.after(200_000);
    await host.heartbeat();
    expect(await host.after(40_000)).toEqual(['stop c1']);
  });

  it("keeps putting off an earlier run's watchdog while it can't read the policy", async () => {
    const host = new ScriptedHost();
    host.isReachable = false;
    await host.startAgent({ evacuateAfterSeconds: 210 });
    await host.heartbeat();
    expect(host.watchdog).toMatchObject({ killInMs: 270_000 });
  });

  it('follows a change of the policy', async () => {
    const host = await hostRunningWeb(undefined, 210);
    await host.assign([WEB], { evacuateAfterSeconds: undefined });
    expect([await host.after(3_600_000), host.watchdog]).toEqual([[], undefined]);
  });
});
