import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkProfile, profiles } from "../src/agents/copilot/profiles.ts";
import { watch } from "../src/agents/copilot/watch.ts";

function world(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), "agentd-copilot-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return { dir, place: { cwd: join(dir, "repo/src"), env: { HOME: dir } } };
}

describe("profiles", () => {
  const described = (description, more = "") => `---\ndescription: ${description}\n${more}---\nBody\n`;
  const files = {
    "repo/.git/HEAD": "",
    "repo/.github/agents/README.md": "About these",
    "repo/.github/agents/both.agent.md": described("The project's"),
    "repo/.github/agents/broken.agent.md": described("[unclosed"),
    "repo/.github/agents/team/review.agent.md": `\uFEFF${described("Reviews", "name: Code Review\n")}`.replaceAll(
      "\n",
      "\r\n",
    ),
    "repo/loose.agent.md": described("In the root"),
    ".copilot/agents/both.agent.md": described("The user's"),
    ".copilot/agents/mine.agent.md": described("Mine"),
    ".copilot/top.agent.md": described("Beside the settings"),
  };

  test("are listed with the project's first, which win on equal ids", async () => {
    const listed = await profiles(world(files).place);
    expect(listed.map(({ id, scope }) => `${scope} ${id}`)).toEqual([
      "project both",
      "project broken",
      "project team--review",
      "project loose",
      "user mine",
      "user top",
    ]);
  });

  test("are refused unless Copilot would load that very file", async () => {
    const { place } = world(files);
    for (const name of ["mine", "team--review", "Code Review"]) await checkProfile(name, place);
    await expect(checkProfile("nobody", place)).rejects.toThrow("It has both, team--review, mine.");
    await expect(checkProfile("broken", place)).rejects.toThrow("front matter");
    await expect(checkProfile("loose", place)).rejects.toThrow(/Move the file to .*\.github\/agents/);
    await expect(checkProfile("both", place)).rejects.toThrow(/it prefers .*\.copilot\/agents\/both/);
  });
});

test("the watcher tells each change of a turn, from a log that appears later and grows in the middle of a line", async () => {
  const { dir, place } = world();
  const seen = [];
  const note = ({ turn }) => seen.push([turn.phase, ...turn.requests.map(({ kind }) => kind)].join(" "));
  onTestFinished(watch({ ...place, pid: process.pid, scratchDir: dir, notes: { openId: "one" }, note }));
  await new Promise(setImmediate);

  const event = (type, data = {}, more = {}) => `${JSON.stringify({ type, data, ...more })}\n`;
  const log = [
    event("user.message"),
    event("assistant.message", { toolRequests: [{}] }),
    event("permission.requested", { requestId: "a" }, { agentId: "helper" }),
    event("permission.completed", { requestId: "a" }, { agentId: "helper" }),
    event("abort", {}, { agentId: "helper" }),
    "not JSON\n",
    event("assistant.turn_end"),
    event("assistant.message", { content: "é".repeat(100_000), toolRequests: [] }),
    event("assistant.turn_end"),
  ].join("");
  const file = join(dir, ".copilot/session-state/one/events.jsonl");
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, log.slice(0, 50_000));
  await expect.poll(() => seen, { timeout: 10_000 }).toEqual(["running", "running permission", "running"]);
  appendFileSync(file, log.slice(50_000));
  await expect.poll(() => seen.slice(3), { timeout: 10_000 }).toEqual(["closing", "finished"]);
});
