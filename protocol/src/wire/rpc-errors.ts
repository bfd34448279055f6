import { ErrorCodes, ResponseError } from "vscode-jsonrpc/node";
import { AgentdError, type ErrorCode, messageOf } from "../errors.ts";

const applicationError = -32000;

const standardCodes: Partial<Record<ErrorCode, number>> = {
  INVALID_FRAME: ErrorCodes.ParseError,
  MESSAGE_TOO_LARGE: ErrorCodes.InvalidRequest,
  UNKNOWN_METHOD: ErrorCodes.MethodNotFound,
  INVALID_PARAMS: ErrorCodes.InvalidParams,
  INTERNAL: ErrorCodes.InternalError,
};

export function toResponseError(error: unknown): ResponseError<object> {
  const { code, message, details } =
    error instanceof AgentdError ? error : new AgentdError("INTERNAL", messageOf(error));
  return new ResponseError(standardCodes[code] ?? applicationError, message, { ...details, code });
}

/** Undefined for an error that did not come from the other end. */
export function fromResponseError({ message, data }: { message: string; data?: unknown }): AgentdError | undefined {
  if (typeof data !== "object" || data === null || !("code" in data)) return undefined;
  const { code, ...details } = data;
  return new AgentdError(code as ErrorCode, message, details);
}
