import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TOPICS, type Topic } from '@berth/api';
import { KafkaLog, RedisView } from '@berth/transport';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import type { SupervisedProcess } from '../../deploy/local/child-process.ts';
import { startService } from '../../deploy/local/service-process.ts';
import { at, NEVER_ABORTED, record } from '../../packages/transport/src/testing/records.fixture.ts';
import { BOOT, berth, HOST, jsonLines, launch, parseLines } from '../cli/berth.fixture.ts';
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
    expect(await call('/v1/workloads')).toEqual({ items: [], next: null });

    const processes = [...services, reporter];
    const warnings = processes.flatMap(logOf).filter(({ level, msg }) => Number(level) >= 40 || /Redis/.test(msg));
    expect(warnings).toEqual([]);
    const everything = [...processes.flatMap(({ lines }) => lines), caller.stderr, operator.stderr].join('\n');
    for (const secret of [PASSWORD, encodeURIComponent(PASSWORD), TOKEN, SPEC])
      expect(everything).not.toContain(secret);
  });

  it('lets a reader back up and audit the cell', async () => {
    const [env, file] = [as('reader'), join(directory, 'backup')];
    const [backup, audit] = await Promise.all([berth(['backup', file], { env }), berth(['audit'], { env })]);
    expect([backup.exitCode, audit.exitCode, audit.stdout]).toEqual([0, 0, expect.stringContaining('compared up to')]);
  });

  it.each<[User, Topic[], Topic[]]>([
    ['caller', ['requests'], ['results']],
    ['gateway', ['reports', 'commands', 'requests'], ['requests', 'results', 'ledger']],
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

  it("accepts Redis's default user with only a password, and lets only placement-state write the view", async () => {
    const viewAs = (user: string): RedisView => {
      const url = redis.url.replace('//', `//${user}:${encodeURIComponent(PASSWORD)}@`);
      const view = new RedisView({ url, cell: 'berth', logger });
      onTestFinished(() => view.close());
      return view;
    };
    expect(await viewAs('').head()).toMatchObject({ complete: true });
    const head = { generation: 'g', ledger: 'l', sequence: 1, offset: 0, complete: true };
    for (const user of ['gateway', 'scheduler']) await expect(viewAs(user).reset(head)).rejects.toThrow('refused');
  });
});
