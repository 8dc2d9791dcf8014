import { readFile } from 'node:fs/promises';
import { systemClock } from '@berth/base';
import { pino } from 'pino';
import { expect, it } from 'vitest';
import { parseLogLine } from '../../deploy/local/service-process.ts';
import { fetchTrusting } from '../../packages/client/src/http/trusted-fetch.ts';
import { Keystone } from '../../packages/openstack/src/access/keystone.ts';
import { folderWith, launch } from '../cli/berth.fixture.ts';
import { startMockKeystone } from '../openstack/mock-keystone.fixture.ts';
import { makeCertificate } from './certificates.ts';
import { describeWithCertificates } from './servers.ts';

describeWithCertificates('the Placement API of berth up', () => {
  it("speaks HTTPS, and trusts Keystone's authority", async () => {
    const folder = await folderWith();
    const authority = await makeCertificate(folder, 'authority');
    const { cert, key } = await makeCertificate(folder, 'server', authority);
    const keystone = await startMockKeystone({ cert: await readFile(cert), key: await readFile(key) });
    const token = keystone.issue(['service']);
    const berth = launch(['up', '--port=0', '--host=localhost', '--placement-port=0', '--placement-host=127.0.0.1'], {
      BERTH_DATA_DIR: folder,
      BERTH_LOG_LEVEL: 'trace',
      BERTH_TLS_CERT_FILE: cert,
      BERTH_TLS_KEY_FILE: key,
      BERTH_KEYSTONE_URL: keystone.url,
      BERTH_KEYSTONE_CA_FILE: authority.cert,
    });
    const { placementUrl } = parseLogLine(await berth.lineWith('placementUrl'));
    const fetch = await fetchTrusting(await readFile(authority.cert, 'utf8'));
    const created = await fetch(`${placementUrl}/resource_providers`, {
      method: 'POST',
      headers: { 'x-auth-token': token, 'content-type': 'application/json' },
      body: '{"name":"h1"}',
    });
    expect(created.status).toBe(201);
    expect(created.headers.get('location')).toMatch(/^https:\/\/127\.0\.0\.1:\d+\/resource_providers\//);
    expect(berth.lines.join()).not.toContain(token);

    const untrusting = new Keystone({ url: keystone.url }, { clock: systemClock, logger: pino({ enabled: false }) });
    await expect(untrusting.userOf(token)).rejects.toMatchObject({ statusCode: 503 });
    expect(keystone.asked).toEqual([token]);
  });
});
