import { expect, test } from 'vitest';
import { boot, host, startGateway } from './gateway.fixture.ts';

test.for<[string, number | null, number, RegExp, object?]>([
  ['off', null, 3, /^evacuation is off/],
  ['pending', 60, 1, /^evacuation is pending, until h1 has been down for 60 s/],
  ['paused', 60, 3, /^evacuation is paused: 3 of 4 hosts are down/, { hosts: 4, down: 3 }],
])(
  'the explanation and the status agree that evacuation is %s',
  async ([, evacuateAfterSeconds, down, note, pause]) => {
    const { cluster, post, call } = await startGateway();
    const hosts = [1, 2, 3, 4, 5].map((number) => ({
      ...host(`h${number}`),
      ttlSeconds: number <= down ? 5 : undefined,
    }));
    await post([...hosts, boot('a'), { type: 'provider.set', provider: 'h5', status: 'fenced' }]);
    await post({ type: 'policy.set', policy: { evacuateAfterSeconds } });
    await cluster.advance(6);
    expect((await call('/v1/workloads/a/explanation')).body.notes).toEqual([
      expect.stringMatching(/^h1 is silent.*it stays there/),
      expect.stringMatching(note),
    ]);
    expect((await call('/v1/status')).body.evacuationPaused).toEqual(pause);
  },
);
