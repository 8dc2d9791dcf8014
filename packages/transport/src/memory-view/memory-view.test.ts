import { expect, it } from 'vitest';
import { commit, describeViewContract, headAt, row } from '../testing/view-contract.fixture.ts';
import { MemoryView } from './memory-view.ts';

describeViewContract(() => new MemoryView());

it('keeps working for the services that share it after one of them closes it', async () => {
  const view = new MemoryView();
  await view.reset(headAt(0));
  await view.close();
  await commit(view, [row('providers', 'a', '1')]);
  expect((await view.get([['providers', 'a']])).rows).toEqual(['1']);
});
