import { once } from 'node:events';
import { get } from 'node:http';
import { ViewUnavailable } from '@berth/transport';
import { describe, expect, test, vi } from 'vitest';
import { Gateway } from '../../services/gateway/src/gateway.ts';
import { boot, host, startGateway } from './gateway.fixture.ts';

const failure = (status: number, code: string) => ({
  status,
  body: { error: { code, message: expect.any(String) } },
});

describe('writing', () => {
  test('one message gets one result, and a list gets a list, bad messages included', async () => {
    const { post } = await startGateway();
    expect(await post(host('h1'))).toMatchObject({ status: 200, body: { status: 'applied' } });
    expect((await post([boot('a'), null])).body).toMatchObject([{ status: 'placed' }, { status: 'invalid' }]);
    expect((await post([])).body).toEqual([]);
  });

  test.for(['application/json', 'text/plain', 'application/x-www-form-urlencoded', 'nonsense'])(
    'a body with content type %s is parsed as JSON, including a __proto__ key',
    async (type) => {
      const { call, post } = await startGateway();
      await post(host('h1'));
      const body = JSON.stringify(boot('a', JSON.parse('{"__proto__":1}')));
      const response = await call('/v1/messages', {
        method: 'POST',
        headers: { 'content-type': type },
        body,
      });
      expect(JSON.stringify(response.body.spec)).toBe('{"__proto__":1}');
    },
  );

  test.for(['', '{"type":', 'type: boot'])('the body %j is a 400', async (body) => {
    const { call } = await startGateway();
    expect(await call('/v1/messages', { method: 'POST', body })).toEqual(failure(400, 'invalid'));
  });

  test('a message over 1 MB gets a too-large result, and a body over 16 MB or too long a list is a 413', async () => {
    const { post } = await startGateway();
    expect((await post(boot('a', 'x'.repeat(2 ** 21)))).body.reason.code).toBe('too-large');
    expect(await post(boot('a', 'x'.repeat(2 ** 24)))).toEqual(failure(413, 'too-large'));
    expect(await post(Array(100_001).fill(0))).toEqual(failure(413, 'too-large'));
  });

  test('a log that fails midway gives 503, with the results so far', async () => {
    const { post, cluster } = await startGateway();
    const append = cluster.log.append.bind(cluster.log);
    vi.spyOn(cluster.log, 'append').mockImplementationOnce(append).mockRejectedValueOnce(new Error('away'));
    expect(await post([host('h1'), boot('a')])).toMatchObject({
      status: 503,
      body: { error: { code: 'unavailable' }, results: [{ provider: 'h1' }] },
    });
  });

  test('an unanswered message gives 504', async () => {
    const { post, cluster } = await startGateway();
    const append = vi
      .spyOn(cluster.log, 'append')
      .mockResolvedValueOnce([{ topic: 'requests', partition: 0, offset: 99 }]);
    const response = post(boot('a'));
    await vi.waitUntil(() => append.mock.calls.length > 0, 30_000);
    await cluster.advance(30);
    expect(await response).toMatchObject(failure(504, 'timeout'));
  });

  test('during a view outage, writes succeed and reads are 503', async () => {
    const { call, post, cluster } = await startGateway();
    for (const method of ['head', 'list'] as const) {
      vi.spyOn(cluster.view, method).mockRejectedValue(new ViewUnavailable('away'));
    }
    expect((await post(host('h1'))).status).toBe(200);
    expect(await call('/v1/providers')).toEqual(failure(503, 'unavailable'));
    expect((await call('/readyz')).status).toBe(200);
  });
});

describe('reading', () => {
  test.for(['a/b', 'größe', '__proto__', '50% ?#;', '😀'.repeat(255)])('%s is an ordinary name', async (name) => {
    const { call, post } = await startGateway();
    await post([host(name), boot(name)]);
    const path = encodeURIComponent(name);
    expect((await call(`/v1/providers/${path}`)).body.provider).toBe(name);
    expect((await call(`/v1/workloads/${path}`)).body.workload).toBe(name);
    expect((await call(`/v1/providers/${path}/assignments`)).body.assignments).toHaveLength(1);
  });

  test('reading a child returns its subtree and the name of its root', async () => {
    const { call, post } = await startGateway();
    await post({ ...host('h1'), children: [{ provider: 'numa', children: [{ provider: 'gpu' }] }] });
    expect((await call('/v1/providers/gpu')).body).toMatchObject({
      provider: 'gpu',
      root: 'h1',
      children: [],
    });
  });

  test('pagination returns every item once, and the last page has no next', async () => {
    const { call, post } = await startGateway();
    await post(['d', 'b', 'a', 'c'].map(host));
    const first = (await call('/v1/providers?limit=2')).body;
    expect(first.items).toMatchObject([{ provider: 'a' }, { provider: 'b' }]);
    expect((await call(`/v1/providers?limit=2&cursor=${first.next}`)).body).toMatchObject({
      items: [{ provider: 'c' }, { provider: 'd' }],
      next: null,
    });
  });

  test.for<[string, number, string]>([
    ['/v1/providers?limit=0', 400, 'invalid'],
    ['/v1/providers?limit=many', 400, 'invalid'],
    ['/v1/workloads?cursor=!', 400, 'invalid'],
    ['/v1/providers/h1/assignments?after=soon', 400, 'invalid'],
    ['/v1/providers/%ff', 400, 'invalid'],
    ['/v1/providers/h1', 404, 'unknown-provider'],
    ['/v1/providers/h1/assignments?after=0', 404, 'unknown-provider'],
    ['/v1/workloads/constructor', 404, 'unknown-workload'],
    ['/v2', 404, 'not-found'],
  ])('%s is a %i', async ([path, status, code]) => {
    const { call } = await startGateway();
    expect(await call(path)).toEqual(failure(status, code));
  });
});

describe('assignments', () => {
  async function startPoll() {
    const gateway = await startGateway();
    await gateway.post(host('h1'));
    const { revision } = (await gateway.call('/v1/providers/h1/assignments')).body;
    const reads = vi.spyOn(gateway.cluster.view, 'get');
    const poll = gateway.call(`/v1/providers/h1/assignments?after=${revision}`);
    await vi.waitUntil(() => reads.mock.calls.length > 0, 30_000);
    return { ...gateway, revision, poll };
  }

  test('a long poll returns when the assignments change, with the spec', async () => {
    const { post, poll } = await startPoll();
    await post(boot('a', { image: 'x' }));
    expect((await poll).body.assignments).toEqual([
      {
        workload: 'a',
        instance: 0,
        uid: expect.any(String),
        claim: expect.any(String),
        state: 'starting',
        allocations: { h1: { VCPU: 1 } },
        spec: { image: 'x' },
      },
    ]);
  });

  test('a long poll returns unchanged after 30 s', async () => {
    const { cluster, poll, revision } = await startPoll();
    await cluster.advance(30);
    expect((await poll).body).toEqual({ cell: expect.any(String), revision, assignments: [] });
  });

  test("a long poll returns when the policy's evacuateAfterSeconds changes", async () => {
    const { post, poll } = await startPoll();
    await post({ type: 'policy.set', policy: { evacuateAfterSeconds: 90 } });
    expect((await poll).body.evacuateAfterSeconds).toBe(90);
  });

  test('a long poll returns when the gateway stops', async () => {
    const { close, poll } = await startPoll();
    await close();
    expect((await poll).status).toBe(200);
  });

  test('a revision from the future returns at once', async () => {
    const { call, post } = await startGateway();
    await post(host('h1'));
    expect((await call('/v1/providers/h1/assignments?after=999')).status).toBe(200);
  });

  test('a workload that is replaced during a read never pairs its new spec with the old claim id', async () => {
    const { call, post, cluster } = await startGateway();
    await post([host('h1'), boot('a', 'old')]);
    await call('/v1/providers/h1/assignments');
    const stale = await cluster.view.get([['usage', 'h1']]);
    const [, placed] = (await post([{ type: 'release', workload: 'a' }, boot('a', 'new')])).body;
    const { head } = await cluster.view.get([]);
    vi.spyOn(cluster.view, 'get').mockResolvedValueOnce({ head, rows: stale.rows });
    const { assignments } = (await call('/v1/providers/h1/assignments')).body;
    expect(assignments).toMatchObject([{ claim: placed.placements[0].claim, spec: 'new' }]);
  });
});

describe('without tokens', () => {
  test.for<[Record<string, string>, number]>([
    [{ host: 'localhost:1', origin: 'http://localhost:1' }, 200],
    [{ host: 'localhost:1', origin: 'https://localhost:1' }, 200],
    [{ host: '[::1]:1' }, 200],
    [{ host: 'pages.example' }, 403],
    [{ host: '127.0.0.1.pages.example' }, 403],
    [{ origin: 'https://pages.example' }, 403],
    [{ origin: 'null' }, 403],
  ])('a request with %j gets %i', async ([headers, status]) => {
    const { url } = await startGateway();
    const [response] = await once(get(`${url}/v1/providers`, { headers }), 'response');
    expect(response.resume().statusCode).toBe(status);
  });

  test('the gateway refuses to listen outside loopback', async () => {
    const { options, context } = await startGateway();
    // The signal is already aborted, so the gateway would not listen even if the check were missing.
    const stopped = { ...context, signal: AbortSignal.abort() };
    await expect(new Gateway({ ...options, host: '0.0.0.0' }, stopped).run()).rejects.toThrow('no tokens');
  });
});

test('a port that is in use gives a clear error', async () => {
  const { options, context, url } = await startGateway();
  const second = new Gateway({ ...options, port: Number(new URL(url).port) }, context);
  await expect(second.run()).rejects.toThrow('the port is in use');
});
