// Runs another project's tests, through a script of suites/, and gives the script an empty server whenever it asks.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';

const outcomeSchema = z.object({
  passed: z.int(),
  /** The reasons, by the tests' names. */
  failed: z.record(z.string(), z.string()),
  skipped: z.record(z.string(), z.string()),
});

export type Outcome = z.infer<typeof outcomeSchema>;

interface Server {
  readonly url: string;
  /** A rejection counts as a failure of the test that used the server. */
  stop(): Promise<void>;
}

export async function runSuite(
  python: string,
  [script, ...scriptArguments]: readonly [string, ...string[]],
  startServer: () => Promise<Server>,
): Promise<Outcome> {
  const failedAtStop: Outcome['failed'] = {};
  let stopCurrent: (() => Promise<void>) | undefined;
  let stopped: Promise<unknown> = Promise.resolve();
  // The next server starts while a test runs.
  let next = startServer();

  async function serverFor(test: string): Promise<string> {
    stopped = Promise.all([stopped, stopCurrent?.()]);
    const server = await next;
    next = startServer();
    next.catch(() => {});
    stopCurrent = () =>
      server.stop().catch((error: Error) => {
        failedAtStop[`after ${test}`] = error.message;
      });
    return server.url;
  }

  const control = createServer(({ url = '' }, response) =>
    serverFor(decodeURIComponent(url.slice(1))).then(
      (serverUrl) => response.end(serverUrl),
      (error: Error) => response.writeHead(500).end(error.message),
    ),
  );
  await once(control.listen(0, '127.0.0.1'), 'listening');
  const { stdout } = await execa(python, [join(import.meta.dirname, 'suites', script), ...scriptArguments], {
    env: {
      EMPTY_SERVERS_URL: `http://127.0.0.1:${(control.address() as AddressInfo).port}`,
      PATH: `${dirname(python)}${delimiter}${process.env.PATH}`,
      PYTHONDONTWRITEBYTECODE: '1',
    },
  }).finally(async () => {
    control.close();
    await Promise.all([stopped, stopCurrent?.(), next.then((unused) => unused.stop())]);
  });
  const outcome = outcomeSchema.parse(JSON.parse(stdout.slice(stdout.lastIndexOf('\n') + 1)));
  return { ...outcome, failed: { ...outcome.failed, ...failedAtStop } };
}
