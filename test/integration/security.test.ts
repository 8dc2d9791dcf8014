import { once } from 'node:events';
import { copyFile, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { TOPICS, type Topic } from '@berth/api';
import { connect } from '@berth/client/library';
import { KafkaLog, RedisView } from '@berth/transport';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import type { SupervisedProcess } from '../../deploy/local/child-process.ts';
import { startService } from '../../deploy/local/service-process.ts';
import { ExternalKafkaClient } from '../../packages/transport/src/testing/external-client.fixture.ts';
import { at, NEVER_ABORTED, record } from '../../packages/transport/src/testing/records.fixture.ts';
import { BOOT, berth, HOST, jsonLines, launch, parseLines } from '../cli/berth.fixture.ts';
import { kafkaConfigs } from '../harness/kafka-configs.ts';
import { WAIT_OPTIONS } from '../harness/running-cell.ts';
import { logged, logOf } from './cell.fixture.ts';
import { type Certificate, makeCertificate } from './certificates.ts';
import {
  MECHANISMS,
  PASSWORD,
  type SecuredKafka,
  type SecuredRedis,
  startSecuredKafka,
  startSecuredRedis,
} from './secured-servers.ts';
import { describeWithSecuredServers } from './servers.ts';

const TOKEN = 'an-operator-token-for-tests';
const SPEC = 'a-secret-in-a-spec';
const WRONG = 'not-the-password';
const logger = pino({ enabled: false });

type Variables = Record<string, string>;
type User = keyof typeof MECHANISMS;

function unsignedToken(sub: User, lifetimeSeconds: number): string {
  const now = Math.floor(Date.now() / 1000);
  const parts = [{ alg: 'none' }, { sub, iat: now - 7200, exp: now + lifetimeSeconds }];
  return `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
}

describeWithSecuredServers('a cell on servers with TLS, logins and the documented rights', () => {
  let directory: string;
  let authority: Certificate;
  let untrustedAuthority: Certificate;
  let client: Certificate;
  let kafka: SecuredKafka;
  let redis: SecuredRedis;
  let gatewayUrl: string;
  const services: SupervisedProcess[] = [];

  const redisUrl = (user: string, password = PASSWORD): string =>
    `rediss://${user}:${encodeURIComponent(password)}@${redis.tlsAddress}`;
  const overTls = (brokers: string): Variables => ({
    BERTH_LOG_LEVEL: 'trace',
    BERTH_KAFKA_BROKERS: brokers,
    BERTH_KAFKA_TLS: 'true',
    BERTH_KAFKA_CA_FILE: authority.cert,
  });
  const as = (user: User): Variables => ({
    ...overTls(kafka.listeners.SASL_SSL),
    BERTH_KAFKA_SASL: MECHANISMS[user],
    BERTH_KAFKA_USERNAME: user,
    BERTH_KAFKA_PASSWORD: PASSWORD,
    BERTH_REDIS_URL: redisUrl(user),
    BERTH_REDIS_CA_FILE: authority.cert,
    BERTH_REDIS_CERT_FILE: client.cert,
    BERTH_REDIS_KEY_FILE: client.key,
  });
  const send = (env: Variables, ...messages: unknown[]) =>
    berth(['send', '--json', '-'], { env, input: jsonLines(...messages) });
  const call = async (path: string, body?: unknown): Promise<unknown> => {
    const post = body === undefined ? {} : { method: 'POST', body: JSON.stringify(body) };
    return (await fetch(gatewayUrl + path, { ...post, headers: { authorization: `Bearer ${TOKEN}` } })).json();
  };

  async function start(service: User, ...flags: string[]): Promise<SupervisedProcess> {
    const started = startService([service, ...flags], { variables: as(service) });
    services.push(started);
    await started.ready;
    return started;
  }

  beforeAll(async () => {
    directory = await mkdtemp(join(tmpdir(), 'berth-locked-'));
    authority = await makeCertificate(directory, 'authority');
    untrustedAuthority = await makeCertificate(directory, 'stranger');
    client = await makeCertificate(directory, 'agent', authority);
    const keys = { authority, server: await makeCertificate(directory, 'server', authority) };
    redis = await startSecuredRedis(directory, keys);
    kafka = await startSecuredKafka(directory, keys);
    const tokens = join(directory, 'tokens');
    await writeFile(tokens, jsonLines({ token: TOKEN, role: 'operator' }));
    await logged(await start('placement-state'), 'built the view');
    const [gateway] = await Promise.all([start('gateway', '--port', '0', '--tokens-file', tokens), start('scheduler')]);
    gatewayUrl = String((await logged(gateway, 'ready')).url);
  });
  afterAll(async () => {
    await Promise.all([...services, kafka, redis].map((each) => each?.stop('SIGKILL')));
    await rm(directory, { recursive: true, force: true });
  });

  it('serves an agent, a caller, an operator and the gateway, with no warning and no secret in any log', async () => {
    const providers = join(directory, 'providers');
    await writeFile(providers, jsonLines(HOST));
    const certified = { BERTH_KAFKA_CERT_FILE: client.cert, BERTH_KAFKA_KEY_FILE: client.key };
    const reporter = launch(['compute-reporter', '--providers', providers], {
      ...overTls(kafka.listeners.SSL),
      ...certified,
    });
    const boot = { ...BOOT, wait: true, spec: SPEC };
    await expect.poll(() => call('/v1/providers'), WAIT_OPTIONS).toMatchObject({ items: [{ provider: 'h1' }] });

    const [caller, operator] = await Promise.all([
      send(as('caller'), boot, { ...boot, unknown: SPEC }),
      send(as('operator'), { type: 'aggregate.set', aggregate: 'a', providers: ['h1'] }),
    ]);
    expect(parseLines(caller.stdout)).toMatchObject([{ status: 'placed', spec: SPEC }, { status: 'invalid' }]);
    expect(parseLines(operator.stdout)).toMatchObject([{ status: 'applied' }]);
    expect(await call('/v1/providers/h1/assignments')).toMatchObject({ assignments: [{ spec: SPEC }] });
    expect(await call('/v1/status')).toMatchObject({ hosts: { total: 1 }, workloads: 1, aggregates: 1 });
    const ending = [{ type: 'release', workload: 'web' }, { type: 'aggregate.delete', aggregate: 'a' }, HOST];
    expect(await call('/v1/messages', ending)).toMatchObject([
      { status: 'released' },
      { status: 'applied' },
      { status: 'applied' },
    ]);
    expect(await call('/readyz')).toEqual({ status: 'ready' });
    expect(await call('/v1/workloads')).toEqual({ items: [], next: null });
    expect(await call('/v1/history?workload=web')).toMatchObject({ items: [{ type: 'placed' }, { type: 'released' }] });
    expect(await call('/v1/usage')).toMatchObject({ items: [{ class: 'VCPU' }] });

    const processes = [...services, reporter];
    const warnings = processes
      .flatMap(logOf)
      // On a slow machine, placement-state may have run for a while before the scheduler.
      .filter(({ code }) => code !== 'no-scheduler')
      .filter(({ level, msg }) => Number(level) >= 40 || /Redis/.test(msg));
    expect(warnings).toEqual([]);
    const everything = [...processes.flatMap(({ lines }) => lines), caller.stderr, operator.stderr].join('\n');
    for (const secret of [PASSWORD, encodeURIComponent(PASSWORD), TOKEN, SPEC])
      expect(everything).not.toContain(secret);
  });

  it('runs on older topics and ACLs, and logs the commands and rights that update them', async () => {
    const external = new ExternalKafkaClient(kafka.brokers);
    for (const topic of TOPICS.filter((each) => each !== 'usage')) {
      await external.createTopic(`older.${topic}`, 1, {
        'cleanup.policy': topic === 'ledger' ? 'compact' : 'delete',
        'max.message.bytes': '8388608',
        'unclean.leader.election.enable': 'true',
      });
    }
    const writer = launch(['placement-state'], { ...as('placement-state'), BERTH_CELL: 'older' });
    await writer.ready;
    const { msg } = await logged(writer, "Kafka won't let Berth update the topic older.reports");
    const command = msg.replace(/.*run: kafka-configs.sh /, '').replace(kafka.listeners.SASL_SSL, kafka.brokers.join());
    await kafkaConfigs(...command.split(' '));
    await expect
      .poll(() => external.settingsOf('older.reports'), WAIT_OPTIONS)
      .toMatchObject({
        'message.timestamp.type': 'LogAppendTime',
        'unclean.leader.election.enable': 'false',
      });
    await logged(writer, "can't tell whether a scheduler is running");

    const gateway = launch(['gateway', '--port=0'], { ...as('gateway'), BERTH_CELL: 'older' });
    const { url } = await logged(gateway, 'ready');
    const sent = await fetch(`${url}/v1/messages`, { method: 'POST', body: JSON.stringify(HOST) });
    expect(await sent.json()).toMatchObject({ status: 'applied' });
    expect(await (await fetch(`${url}/v1/history`)).json()).toMatchObject({
      error: { code: 'unavailable', message: expect.stringMatching(/topic history .*authoriz/i) },
    });
    await logged(writer, 'no usage is recorded; create the topic older.usage');
    await logged(writer, 'no history is recorded; grant Write on the topic older.history');
  });

  it('logs in with an OAuth token from a file or an endpoint, and names whoever refuses', async () => {
    const requests: string[] = [];
    const endpoint = createServer(async (request, response) => {
      const isKnown = request.headers.authorization === `Basic ${btoa('app:right')}`;
      if (isKnown) requests.push(await text(request));
      const grant = { access_token: unsignedToken('operator', 600), token_type: 'Bearer', expires_in: 600 };
      response.writeHead(isKnown ? 200 : 401, { 'content-type': 'application/json' });
      response.end(JSON.stringify(isKnown ? grant : { error: 'invalid_client' }));
    });
    await once(endpoint.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void endpoint.close());
    const [fresh, expired] = [unsignedToken('operator', 600), unsignedToken('operator', -3600)];
    await Promise.all([
      writeFile(join(directory, 'fresh'), `${fresh}\n`),
      writeFile(join(directory, 'expired'), expired),
    ]);
    const client = {
      BERTH_KAFKA_OAUTH_URL: `http://127.0.0.1:${(endpoint.address() as AddressInfo).port}/token`,
      BERTH_KAFKA_OAUTH_SCOPE: 'kafka',
      BERTH_KAFKA_OAUTH_EXTENSIONS: 'logicalCluster=lkc-1,identityPoolId=pool-1',
      BERTH_KAFKA_USERNAME: 'app',
    };
    const logins = [
      { BERTH_KAFKA_OAUTH_TOKEN_FILE: join(directory, 'fresh') },
      { ...client, BERTH_KAFKA_PASSWORD: 'right' },
      { BERTH_KAFKA_OAUTH_TOKEN_FILE: join(directory, 'expired') },
      { ...client, BERTH_KAFKA_PASSWORD: WRONG },
    ];
    const broker = { BERTH_KAFKA_BROKERS: kafka.listeners.SASL_PLAINTEXT, BERTH_KAFKA_SASL: 'oauthbearer' };
    const runs = await Promise.all(
      logins.map((login) => send({ ...broker, ...login }, { type: 'policy.set', policy: {} })),
    );
    expect(runs).toMatchObject([
      { exitCode: 0, stdout: expect.stringContaining('applied') },
      { exitCode: 0, stdout: expect.stringContaining('applied') },
      { exitCode: 1, stderr: expect.stringMatching(/refuses the OAuth token.*invalid_token/) },
      { exitCode: 1, stderr: expect.stringContaining('refuses the client app (invalid_client)') },
    ]);
    const sasl = { mechanism: 'oauthbearer', oauthBearerProvider: async () => ({ value: fresh }) } as const;
    const library = await connect({ brokers: [kafka.listeners.SASL_PLAINTEXT], sasl });
    onTestFinished(() => library.close());
    expect(await library.command({ type: 'policy.set', policy: {} })).toMatchObject({ status: 'applied' });
    expect(requests).toEqual(['scope=kafka&grant_type=client_credentials']);
    for (const secret of [WRONG, expired]) expect(runs.map(({ stderr }) => stderr).join()).not.toContain(secret);
  });

  it('lets a reader back up and audit the cell', async () => {
    const [env, file] = [as('reader'), join(directory, 'backup')];
    const [backup, audit] = await Promise.all([berth(['backup', file], { env }), berth(['audit'], { env })]);
    expect([backup.exitCode, audit.exitCode, audit.stdout]).toEqual([0, 0, expect.stringContaining('compared up to')]);
  });

  it.each<[User, Topic[], Topic[]]>([
    ['caller', ['requests'], ['results']],
    [
      'gateway',
      ['reports', 'commands', 'requests'],
      ['requests', 'results', 'ledger', 'snapshots', 'history', 'usage'],
    ],
  ])('lets %s write only %j, read only %j, and fence nobody', async (username, writable, readable) => {
    const sasl = { mechanism: 'plain', username, password: PASSWORD } as const;
    const log = new KafkaLog({ brokers: [kafka.listeners.SASL_PLAINTEXT], cell: 'berth', logger, sasl });
    onTestFinished(() => log.close());
    const allowed = async (attempt: (topic: Topic) => Promise<unknown>): Promise<Topic[]> => {
      const topics: Topic[] = [];
      for (const topic of TOPICS) {
        await attempt(topic).then(
          () => topics.push(topic),
          ({ message }: Error) => expect(message).toMatch(/authoriz/i),
        );
      }
      return topics;
    };
    expect(await allowed((topic) => log.append([record(topic, '{}')]))).toEqual(writable);
    expect(await allowed((topic) => log.reader().poll([at(topic)], 0, NEVER_ABORTED))).toEqual(readable);
    await expect(log.writer()).rejects.toThrow(/authoriz/i);
    await expect(log.connect()).rejects.toThrow(/Kafka refuses the topic berth\..*grant Berth access/);
  });

  it.each<[string, User, () => Variables, RegExp]>([
    ['PLAIN password', 'caller', () => ({ BERTH_KAFKA_PASSWORD: WRONG }), /refuses the plain login of caller/],
    [
      'SCRAM password',
      'scheduler',
      () => ({ BERTH_KAFKA_PASSWORD: WRONG }),
      /refuses the scram-sha-256 login of scheduler/,
    ],
    [
      'authority',
      'caller',
      () => ({ BERTH_KAFKA_CA_FILE: untrustedAuthority.cert }),
      /certificate of Kafka .* is not trusted/,
    ],
    [
      'host name',
      'caller',
      () => ({ BERTH_KAFKA_BROKERS: kafka.listeners.SASL_SSL.replace(/.*:/, 'localhost:') }),
      /is not trusted.*localhost/,
    ],
  ])('ends a command that has the wrong %s with one plain line', async (_, user, mistake, message) => {
    const { exitCode, stderr } = await send({ ...as(user), ...mistake(), BERTH_LOG_LEVEL: 'warn' }, BOOT);
    expect([exitCode, stderr.split('\n')]).toEqual([1, [expect.stringMatching(message)]]);
    expect(stderr).not.toContain(WRONG);
  });

  it.each(['SSL', 'SASL_PLAINTEXT'] as const)(
    'points to the TLS and SASL settings when a plaintext client connects to %s',
    async (listener) => {
      const log = new KafkaLog({ brokers: [kafka.listeners[listener]], cell: 'berth', logger });
      onTestFinished(() => log.close());
      await expect(log.connect()).rejects.toThrow('do the TLS and SASL settings suit that port?');
    },
  );

  it.each<[string, () => Variables, RegExp]>([
    ['password', () => ({ BERTH_REDIS_URL: redisUrl('gateway', WRONG) }), /WRONGPASS/],
    ['authority', () => ({ BERTH_REDIS_CA_FILE: untrustedAuthority.cert }), /certificate/],
  ])('logs the cause when a gateway has the wrong %s for Redis', async (_, mistake, cause) => {
    const gateway = launch(['gateway', '--port', '0'], { ...as('gateway'), ...mistake() });
    expect((await logged(gateway, 'waiting for Redis')).cause).toMatch(cause);
    expect(gateway.lines.join()).not.toContain(WRONG);
  });

  it('uses a replaced authority for its next connection to Redis, without a restart', async () => {
    const file = join(directory, 'replaced.crt');
    await copyFile(untrustedAuthority.cert, file);
    const gateway = launch(['gateway', '--port', '0'], { ...as('gateway'), BERTH_REDIS_CA_FILE: file });
    const { url } = await logged(gateway, 'ready');
    const status = async () => (await fetch(`${url}/v1/providers`)).status;
    expect(await status()).toBe(503);
    await copyFile(authority.cert, file);
    await expect.poll(status, WAIT_OPTIONS).toBe(200);
  });

  it("accepts Redis's default user with only a password, and lets only placement-state write the view", async () => {
    const viewAs = (user: string): RedisView => {
      const url = redis.url.replace('//', `//${user}:${encodeURIComponent(PASSWORD)}@`);
      const view = new RedisView({ url, cell: 'berth', logger });
      onTestFinished(() => view.close());
      return view;
    };
    expect(await viewAs('').head()).toMatchObject({ complete: true });
    const head = { generation: 'g', ledger: 'l', sequence: 1, offset: 0, complete: true };
    for (const user of ['gateway', 'reader']) await expect(viewAs(user).reset(head)).rejects.toThrow('refused');
  });
});
