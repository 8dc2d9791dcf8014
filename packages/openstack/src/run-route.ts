import type { CommandOf, Result } from '@berth/api';
import type { Engine } from '@berth/engine';
import { type Fleet, planExternalChange, reasonForProblem } from '@berth/state';
import { PlacementModel } from './model/placement-model.ts';
import { OPENSTACK } from './model/traits.ts';
import { ApiError, badRequest, conflict } from './protocol/errors.ts';
import type { ApiRequest, Reply, Route } from './protocol/route.ts';

/** As many as Placement makes by default. */
const MAX_ATTEMPTS = 10;
/** After an outage, a write must not take effect once its sender has given up, and has perhaps cleaned up after it. */
const TIMEOUT_SECONDS = 20;

type Command = CommandOf<'external.apply'>;

/** What the API needs of a cell. */
export interface Cell {
  /** Runs the query on a state that includes every commit made before the call. */
  read<T>(query: (state: { readonly fleet: Fleet; readonly engine: Engine }) => T, signal: AbortSignal): Promise<T>;
  send(command: Command, signal: AbortSignal): Promise<Result>;
}

/**
 * A route decides on a copy of the state, and placement-state checks its change again before it commits it. If that
 * fails, another write came in between, so the route decides again, and then either finds the error or succeeds.
 */
export async function runRoute(
  route: Route,
  request: ApiRequest,
  by: string | undefined,
  cell: Cell,
  signal: AbortSignal,
): Promise<Reply> {
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const [reply, command] = await cell.read(({ fleet, engine }) => {
      const reply = route.handle(request, PlacementModel.of(fleet), engine);
      return [reply, checkedCommand(reply, fleet)] as const;
    }, signal);
    if (!command) return reply;
    const { status, reason } = await cell.send({ ...command, by }, signal);
    if (status === 'applied') return reply;
    if (status === 'invalid') throw badRequest(`Berth can't store this: ${reason?.message}`);
    if (reason?.code === 'expired') throw new ApiError(503, `Nothing has changed: ${reason.message}`);
  }
  throw conflict('Update conflict: other requests kept changing the same data; try again', 'concurrent_update');
}

function checkedCommand({ change, errorFor }: Reply, fleet: Fleet): Command | undefined {
  if (!change) return undefined;
  const command: Command = { type: 'external.apply', managedBy: OPENSTACK, ...change, timeoutSeconds: TIMEOUT_SECONDS };
  const plan = planExternalChange(command, fleet);
  if ('kind' in plan) throw errorFor?.(plan) ?? conflict(`Berth refuses this: ${reasonForProblem(plan).message}`);
  return command;
}
