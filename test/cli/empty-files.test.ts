import { expect, test } from 'vitest';
import { freePort } from '../../deploy/local/loopback.ts';
import { berth, folderWith } from './berth.fixture.ts';

async function withEmptyFile(...commandArguments: string[]) {
  const env = { BERTH_URL: `http://127.0.0.1:${await freePort()}` };
  return berth([...commandArguments, 'empty'], { env, cwd: await folderWith({ empty: '' }) });
}

test('send says that it had nothing to send', async () => {
  expect(await withEmptyFile('send')).toMatchObject({
    exitCode: 0,
    stderr: 'empty: no messages; nothing was sent',
  });
});

test('simulate says that its input was empty, as after a failed export', async () => {
  expect(await withEmptyFile('simulate')).toMatchObject({
    stderr: 'empty: no messages, so the cell is empty',
  });
});

test('the reporter rejects an empty settings file', async () => {
  expect(await withEmptyFile('compute-reporter', '--settings')).toMatchObject({
    exitCode: 1,
    stderr: 'empty: holds no settings; write {} to have none',
  });
});
