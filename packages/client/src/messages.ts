import type { CommandInput, ReportInput, requestSchemas } from '@berth/api';
import type { z } from 'zod';

type RequestType = keyof typeof requestSchemas;
type Written<Type extends RequestType> = z.input<(typeof requestSchemas)[Type]>;
type Fields<Type extends RequestType> = Omit<Written<Type>, 'type'>;

export type Boot = Fields<'boot'>;
export type Release = Fields<'release'>;
export type Resize = Fields<'resize'>;
export type Update = Fields<'update'>;
export type MoveRequest = Fields<'move'>;
export type Rebalance = Fields<'rebalance'>;
export type CancelRebalance = Fields<'rebalance.cancel'>;
export type Batch = Omit<Fields<'batch'>, 'boots'> & { boots: readonly Boot[] };
export type Command = CommandInput;
export type Report = ReportInput;

/** Any message, as a caller writes it. */
export type Message = Written<Exclude<RequestType, 'batch'>> | (Batch & { type: 'batch' }) | Command | Report;
