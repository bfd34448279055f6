import { expect, test } from "vitest";
import { withOutputJoined } from "../../src/runner/acp/tool-output.ts";

const output = (toolCallId, data, more = {}) => ({
  sessionUpdate: "tool_call_update",
  toolCallId,
  _meta: { terminal_output: { data } },
  ...more,
});

test("a command's lines are joined, but not with another's, nor across anything else", () => {
  const apart = () => [
    output("b", "3"),
    output("b", "4", { status: "failed" }),
    output("b", "5"),
    null,
    output("b", "6"),
  ];
  expect(withOutputJoined([output("a", "1"), output("a", "2"), ...apart()])).toEqual([output("a", "12"), ...apart()]);
});
