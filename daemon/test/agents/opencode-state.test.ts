import { expect, test } from "vitest";
import { readState } from "../../src/agents/opencode/state.ts";

function activityWith(boxText, notes) {
  const lines = ["  ┃", `  ┃  ${boxText}`, "  ┃", "  ┃  Build · m1", `  ╹${"▀".repeat(40)}`];
  const screen = { lines, cursor: { row: 1, column: 5 } };
  return readState({ screen, quiet: true, partReports: {}, notes: { seal: "seal", ...notes } })?.activity;
}

test("a fork is not ready while it shows the box of a blank conversation", () => {
  expect(activityWith("Ask anything…", { forks: true })).toBe("starting");
  expect(activityWith("", { forks: true })).toBe("idle");
  expect(activityWith("Ask anything…", { forks: false })).toBe("idle");
});
