import type { ErrorKind } from "@agentd/protocol";

export const exitCodes = {
  failed: 1,
  invalid: 2,
  timeout: 3,
  notFound: 4,
  refused: 5,
  needsUser: 6,
  interrupted: 130,
} as const satisfies Record<ErrorKind | "interrupted", number>;
