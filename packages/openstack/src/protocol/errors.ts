/** Clients decide by these whether to try again. Some also match an error's text, so that is Placement's too. */
export type ErrorCode =
  | 'undefined_code'
  | 'concurrent_update'
  | 'duplicate_name'
  | 'inventory.inuse'
  | 'query.bad_value'
  | 'query.duplicate_key'
  | 'query.missing_value'
  | 'resource_provider.cannot_delete_parent'
  | 'resource_provider.inuse'
  | 'resource_provider.not_found';

export class ApiError extends Error {
  readonly statusCode: number;
  readonly code: ErrorCode;

  constructor(statusCode: number, detail: string, code: ErrorCode = 'undefined_code') {
    super(detail);
    this.statusCode = statusCode;
    this.code = code;
  }
}

export function badRequest(detail: string, code?: ErrorCode): ApiError {
  return new ApiError(400, detail, code);
}

export function notFound(detail = ''): ApiError {
  return new ApiError(404, `The resource could not be found. ${detail}`.trim());
}

export function conflict(detail: string, code?: ErrorCode): ApiError {
  return new ApiError(409, detail, code);
}
