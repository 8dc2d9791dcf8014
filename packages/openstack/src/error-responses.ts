import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyReply, FastifyRequest } from 'fastify';
import Negotiator from 'negotiator';
import { ApiError } from './protocol/errors.ts';
import { VERSION_RANGE } from './protocol/versions.ts';

export const JSON_TYPE = 'application/json';
const CODES_SINCE = 23;

/** Sends it as JSON, unless the client prefers HTML or takes neither. */
export function sendError(error: ApiError, request: FastifyRequest, reply: FastifyReply): void {
  const { statusCode: status, message: detail } = error;
  const type = new Negotiator(request).mediaType([JSON_TYPE, 'text/html']) ?? 'text/plain';
  reply.code(status);
  if (type === JSON_TYPE) {
    sendJson(reply, documentOf(error, request.microversion, request.id));
    return;
  }
  // An error may quote the request, so none of it may be taken as markup.
  const text = type === 'text/html' ? detail.replace(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`) : detail;
  reply.type(`${type}; charset=utf-8`).send(`${status} ${STATUS_CODES[status]}\n\n${text}\n`);
}

/** Fastify would add a charset to the type of a text, and clients compare the whole header. */
export function sendJson(reply: FastifyReply, body: object | string): FastifyReply {
  return reply.type(JSON_TYPE).send(Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)));
}

/** Answers what Node's parser rejects. */
export function rejectMalformedHttp({ code }: NodeJS.ErrnoException, socket: Socket): void {
  const error =
    code === 'HPE_HEADER_OVERFLOW'
      ? new ApiError(431, 'The URL and the headers are too large')
      : new ApiError(
          400,
          code === 'HPE_INVALID_CONTENT_LENGTH' ? 'content-length header must be an integer' : `${code}`,
        );
  const body = JSON.stringify(documentOf(error));
  const head = `HTTP/1.1 ${error.statusCode} ${STATUS_CODES[error.statusCode]}\r\nconnection: close`;
  if (socket.writable)
    socket.write(`${head}\r\ncontent-type: ${JSON_TYPE}\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
  socket.destroySoon();
}

function documentOf({ statusCode: status, message: detail, code }: ApiError, version?: number, id?: string): object {
  const error = {
    status,
    title: STATUS_CODES[status],
    detail,
    code: version !== undefined && version >= CODES_SINCE ? `placement.${code}` : undefined,
    request_id: id,
    ...(status === 406 && version === undefined && VERSION_RANGE),
  };
  return { errors: [error] };
}
