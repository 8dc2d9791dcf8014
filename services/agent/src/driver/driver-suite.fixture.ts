// What every driver must do. Each driver's test file runs these on the real thing.
import { randomUUID } from 'node:crypto';
import { systemClock } from '@berth/base';
import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import type { AssignedInstance, Driver, Label } from './driver.ts';

export const POLL = { timeout: 60_000, interval: 20 };

/** One host, for one test. */
export interface DriverRig {
  /** A new driver for that host, as after a restart of the agent. */
  newDriver(): Promise<Driver>;
  /** `runs` keeps running, `ends` soon ends by itself with success, and `broken` can't start, for the reason `why`. */
  readonly specs: { runs: unknown; ends: unknown; broken: unknown; why: RegExp };
  /** What tells one run of an instance from the next, for each that runs. It must not ask the driver. */
  runsOf(label: Label): Promise<string[]>;
  /** Ends it behind the driver's back, as a power cut would. */
  cutPower(label: Label): Promise<void>;
}

export function driverContext(signal?: AbortSignal) {
  const ended = new AbortController();
  onTestFinished(() => ended.abort());
  return { clock: systemClock, random: Math.random, logger: pino({ enabled: false }), signal: signal ?? ended.signal };
}

export function assigned(spec: unknown, label: Partial<Label> = {}): AssignedInstance {
  const allocations = { [label.host ?? 'h1']: { VCPU: 1, MEMORY_MB: 128 } };
  const identity = { uid: randomUUID(), cell: 'one', claim: 'c1', host: 'h1', workload: 'web', instance: 0 };
  return { spec, label: { ...identity, allocations, ...label } };
}

export function itIsADriver(newRig: () => Promise<DriverRig>): void {
  const REMOVE = { graceMs: 0, keepData: false };

  async function started(kind: 'runs' | 'ends', label?: Partial<Label>) {
    const rig = await newRig();
    const [driver, context, instance] = [await rig.newDriver(), driverContext(), assigned(rig.specs[kind], label)];
    onTestFinished(() => driver.stop(instance.label, REMOVE, driverContext(new AbortController().signal)));
    await driver.start(instance, context);
    const states = async (of = driver) => (await of.list(context)).map(({ state }) => state);
    return { rig, driver, context, instance, label: instance.label, states };
  }

  it('starts an instance whatever its name, and another run of the agent finds it and stops it', async () => {
    const workload = `-a b'"<&>$(touch x);../é`;
    const { rig, context, label } = await started('runs', { workload, tenant: workload });
    await expect.poll(() => rig.runsOf(label), POLL).toHaveLength(1);

    const next = await rig.newDriver();
    expect(await next.list(context)).toEqual([{ label, state: 'running' }]);
    await next.stop(label, { graceMs: 200, keepData: false }, context);

    expect(await rig.runsOf(label)).toEqual([]);
    expect(await next.list(context)).toEqual([]);
    await next.stop(label, REMOVE, context);
  });

  it('tells when an instance ends by itself, and lists it as finished until it is removed', async () => {
    const { rig, driver, context, label, states } = await started('ends');
    let seen: string[] = [];
    void driver.watch(() => void states().then((now) => seen.push(...now), String), context).catch(String);
    seen = seen.concat(await states());
    await expect.poll(() => seen, POLL).toContain('finished');

    const [found] = await (await rig.newDriver()).list(context);
    expect(found).toMatchObject({ label, state: 'finished' });
    expect(found?.exitCode ?? 0).toBe(0);
    await driver.stop(label, REMOVE, context);
    expect(await states()).toEqual([]);
  });

  it('says why an instance cannot start, and leaves nothing behind once it is removed', async () => {
    const rig = await newRig();
    const [driver, context, instance] = [await rig.newDriver(), driverContext(), assigned(rig.specs.broken)];
    await expect(driver.start(instance, context)).rejects.toThrow(rig.specs.why);
    expect(await rig.runsOf(instance.label)).toEqual([]);

    for (const { label } of await driver.list(context)) await driver.stop(label, REMOVE, context);
    expect(await driver.list(context)).toEqual([]);
  });

  it('does not call an instance finished that it stopped itself, and starts it again under a new claim', async () => {
    const { rig, driver, context, instance, label, states } = await started('runs');
    await driver.stop(label, { graceMs: 200, keepData: true }, context);
    expect(await rig.runsOf(label)).toEqual([]);
    expect([[], ['stopped']]).toContainEqual(await states(await rig.newDriver()));

    const again = { ...instance, label: { ...label, claim: 'c2' } };
    await driver.start(again, context);
    expect(await driver.list(context)).toEqual([{ label: again.label, state: 'running' }]);
    await expect.poll(() => rig.runsOf(label), POLL).toHaveLength(1);
  });

  it('does not call an instance finished that lost its power, and starts it again', async () => {
    const { rig, driver, context, instance, label, states } = await started('runs');
    await expect.poll(() => rig.runsOf(label), POLL).toHaveLength(1);
    await rig.cutPower(label);
    await expect.poll(states, POLL).not.toContain('running');
    expect(await states()).not.toContain('finished');

    await driver.start(instance, context);
    await expect.poll(() => rig.runsOf(label), POLL).toHaveLength(1);
  });

  it('gives a running instance a new label without restarting it', async () => {
    const { rig, driver, context, instance, label } = await started('runs');
    await expect.poll(() => rig.runsOf(label), POLL).toHaveLength(1);
    const before = await rig.runsOf(label);

    const relabelled = { ...label, cell: 'two', claim: 'c9' };
    expect(await driver.update(label, { ...instance, label: relabelled }, context)).toBe(true);

    expect(await (await rig.newDriver()).list(context)).toEqual([{ label: relabelled, state: 'running' }]);
    expect(await rig.runsOf(label)).toEqual(before);
  });
}
