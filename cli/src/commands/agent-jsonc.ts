import { AgentdError } from "@agentd/protocol";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";

/** JSON as agents.json allows it, with comments and trailing commas. */
export function parseJsonc(text: string, name: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  const line = text.slice(0, first.offset).split("\n").length;
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  throw new AgentdError("AGENT_INVALID", `${name}, line ${line}: ${problem.toLowerCase()}.`);
}
