import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { parseLogLine } from '../../deploy/local/service-process.ts';
import { fetchTrusting } from '../../packages/client/src/http/trusted-fetch.ts';
import { connect } from '../../packages/client/src/library.ts';
import { BOOT, berth, folderWith, HOST, jsonLines, launch, up } from '../cli/berth.fixture.ts';
import { makeCertificate } from './certificates.ts';
import { describeWithCertificates } from './servers.ts';

const [OPERATOR, TENANT] = ['operator-token-for-tests', 'tenant-token-for-tests'];
const ENTRIES = [
  { token: OPERATOR, role: 'operator' },
  { token: TENANT, role: 'caller', tenant: 'acme' },
];

async function startWithHttps() {
  const folder = await folderWith({ tokens: jsonLines(...ENTRIES), providers: jsonLines(HOST) });
  const authority = await makeCertificate(folder, 'authority');
  const server = await makeCertificate(folder, 'server', authority);
  const port = {
    BERTH_TOKENS_FILE: join(folder, 'tokens'),
    BERTH_TLS_CERT_FILE: server.cert,
    BERTH_TLS_KEY_FILE: server.key,
  };
  const cell = await up({ BERTH_DATA_DIR: folder, ...port });
  return { ...cell, folder, authority, server, port };
}

describeWithCertificates('over HTTPS', () => {
  it("the reporter, send and a tenant's commands trust an authority, and probes speak it too", async () => {
    const { url, folder, authority, port } = await startWithHttps();
    const env = { BERTH_URL: url, BERTH_TOKEN: OPERATOR, BERTH_CA_FILE: authority.cert };
    const reporter = launch(['compute-reporter', '--providers', join(folder, 'providers'), '--port=0'], {
      ...env,
      ...port,
    });
    await reporter.ready;
    const { address } = parseLogLine(await reporter.lineWith('serving')) as { address?: { port: number } };
    const trustingFetch = await fetchTrusting(await readFile(authority.cert, 'utf8'));
    expect((await trustingFetch(`https://127.0.0.1:${address.port}/healthz`)).status).toBe(200);
    expect((await berth(['send', '-'], { env, input: jsonLines(BOOT) })).stdout).toContain('placed');

    const asTenant = (line: string, more = {}) =>
      berth(line.split(' '), { env: { ...env, BERTH_TOKEN: TENANT, ...more } });
    const { stdout } = await asTenant('boot urgent --cpus 2 --priority 5');
    expect(stdout).toContain('evicts 1 instance of other tenants');
    expect(stdout).not.toContain(BOOT.workload);
    const commands = [
      asTenant('explain urgent'),
      asTenant('capacity --cpus 1 --json'),
      asTenant('workloads', { BERTH_CA_FILE: '' }),
      asTenant('workloads', { BERTH_URL: url.replace('https', 'http') }),
    ];
    expect(await Promise.all(commands)).toMatchObject([
      { stdout: expect.stringContaining('is on h1') },
      { stdout: expect.stringContaining('"fits":2') },
      { exitCode: 1, stderr: expect.stringContaining('its certificate is not trusted') },
      { exitCode: 1, stderr: expect.stringContaining('to start with https://') },
    ]);
  });

  it('a renewed certificate and a revoked token take effect without a restart', async () => {
    const { url, folder, authority, server, port, lineWith } = await startWithHttps();
    async function clientOf({ cert }: { cert: string }, token: string) {
      const client = await connect({ url, token, ca: await readFile(cert, 'utf8'), retries: 0 });
      onTestFinished(() => client.close());
      return client;
    }
    const newAuthority = await makeCertificate(folder, 'new-authority');
    const renewed = await makeCertificate(folder, 'renewed', newAuthority);
    const results = (await clientOf(authority, TENANT)).results();
    await results.opened;

    await copyFile(renewed.cert, server.cert);
    await writeFile(port.BERTH_TOKENS_FILE, jsonLines(ENTRIES[0]));
    await expect(results[Symbol.asyncIterator]().next()).rejects.toThrow('the token is unknown');
    expect(await lineWith('keeping the old ones')).toContain('must be a certificate and its unencrypted key');
    expect((await (await clientOf(authority, OPERATOR)).status()).workloads).toBe(0);

    await copyFile(renewed.key, server.key);
    const client = await clientOf(newAuthority, OPERATOR);
    expect((await vi.waitFor(() => client.status(), { timeout: 50_000, interval: 200 })).workloads).toBe(0);
  });
});
