import { type Head, ViewUnavailable } from './view.ts';

/** The head, if rows may be read under it. */
export function readableHead(head: Head | undefined): Head {
  if (head === undefined) throw new ViewUnavailable('the view is missing');
  if (!head.complete) throw new ViewUnavailable('the view is being built');
  return head;
}
