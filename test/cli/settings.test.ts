import { expect, test } from 'vitest';
import { berth, folderWith, up } from './berth.fixture.ts';

test.for<[string[], Record<string, string>, string]>([
  [['up'], { BERTH_CELL: '../x' }, 'BERTH_CELL (--cell) names Kafka topics'],
  [['up', '--port', '70000'], {}, 'BERTH_PORT (--port) must be a number'],
  [['up'], { BERTH_LOG_LEVEL: 'loud' }, 'BERTH_LOG_LEVEL (--log-level) must be'],
  [['up'], { BERTH_TOKENS_FILE: 'tokens' }, "tokens: can't be read"],
  [['up'], { BERTH_REDIS_URL: 'redis://127.0.0.1:1' }, 'a cluster needs both'],
  [['scheduler'], { BERTH_KAFKA_BROKERS: 'kafka' }, 'must be HOST:PORT'],
  [['scheduler'], {}, 'a scheduler needs BERTH_KAFKA_BROKERS'],
  [['gateway'], {}, 'a cluster needs both'],
  [['compute-reporter', '--providers', 'missing.yaml'], {}, "missing.yaml: can't be read"],
  [['import', 'placement', 'http://127.0.0.1:1'], { OS_AUTH_TOKEN: '', OS_TOKEN: '' }, 'set OS_AUTH_TOKEN'],
  [['import', 'placement', 'placement'], { OS_AUTH_TOKEN: 'token' }, "Placement's URL must be"],
])('%j with %j exits 1 with one plain line', async ([commandArguments, env, message]) => {
  const { exitCode, stderr } = await berth(commandArguments, { env, cwd: await folderWith() });
  expect([exitCode, stderr.split('\n')]).toEqual([1, [expect.stringContaining(message)]]);
});

test('an empty variable counts as unset, and a flag overrides a variable', async () => {
  const variables = {
    BERTH_KAFKA_BROKERS: '',
    BERTH_CELL: '',
    BERTH_PORT: 'none',
    BERTH_DATA_DIR: await folderWith(),
  };
  const { get } = await up(variables, '--port', '0');
  expect(await get('/readyz')).toEqual({ status: 'ready' });
});
