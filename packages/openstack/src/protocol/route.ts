import type { CommandOf } from '@berth/api';
import type { Engine } from '@berth/engine';
import type { ExternalProblem } from '@berth/state';
import type { PlacementModel } from '../model/placement-model.ts';
import type { ApiError } from './errors.ts';

export interface ApiRequest {
  /** The minor number of the microversion: 39 for 1.39. */
  readonly version: number;
  /** The path's parameters. One that the route lacks is absent. */
  readonly params: Readonly<Record<'uuid' | 'name', string>>;
  readonly query: URLSearchParams;
  readonly body: string;
}

export interface Reply {
  /** By default 200 with a body, and 204 without. */
  readonly status?: number;
  /** Text is taken as JSON. */
  readonly body?: object | string;
  /** A path. */
  readonly location?: string;
  /** It gets the headers about caching although it has no body. */
  readonly isDated?: true;
  /** The reply is sent once this has been committed. If the state has changed meanwhile, the route runs again. */
  readonly change?: Pick<CommandOf<'external.apply'>, 'providers' | 'workloads' | 'declare' | 'undeclare' | 'adopt'>;
  /** Placement's error for a problem with the change. A problem that Placement never has is answered 409. */
  readonly errorFor?: (problem: ExternalProblem) => ApiError | undefined;
}

export interface Route {
  readonly method: 'GET' | 'PUT' | 'POST' | 'DELETE';
  readonly path: string;
  /** The first microversion that has it. Before that it answers `statusBefore`, by default 404. */
  readonly since?: number;
  readonly statusBefore?: number;
  /** From this microversion on it takes no body, although it is a PUT. */
  readonly bodilessSince?: number;
  /** Decides on one state of the cell, and changes nothing itself. */
  handle(request: ApiRequest, model: PlacementModel, engine: Engine): Reply;
}
