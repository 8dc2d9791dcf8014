import { expect, it } from 'vitest';
import { MemoryView } from './memory-view.ts';
import { commit, describeViewContract, headAt, row } from './view-contract.fixture.ts';

describeViewContract(() => new MemoryView());

it('goes on serving those who share it after one of them closes it', async () => {
  const view = new MemoryView();
  await view.reset(headAt(0));
  await view.close();
  await commit(view, [row('providers', 'a', '1')]);
  expect((await view.get('providers', ['a'])).rows).toEqual(['1']);
});
