import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { agentctl, Instance } from "../support/instance.ts";
import { UserTerminal } from "../support/pty.ts";
import { scriptedAgent } from "../support/scripted.ts";

const instance = new Instance({ agents: [scriptedAgent()] });
let key: string;

beforeAll(async () => {
  for (const tool of ["zsh", "fish", "awk", "tput"]) instance.linkTool(tool);
  symlinkSync(agentctl, join(instance.bin, "agentctl"));
  instance.write("project/sources/prompt.txt", "");
  ({ key } = await instance.start({ agent: "scripted", prompt: "nothing", title: "$(touch pwned): a\ttitle" }));
});
afterAll(() => instance.dispose());

const shells = [
  ["bash", ["--norc"], `PS1='% '; eval "$(agentctl completion bash)"`],
  ["zsh", ["-f"], `PS1='%% '; autoload compinit; compinit -uD; eval "$(agentctl completion zsh)"`],
  [
    "fish",
    ["--no-config"],
    "set fish_autosuggestion_enabled 0; function fish_prompt; printf '%% '; end; agentctl completion fish | source",
  ],
];

test.each(shells)("%s completes commands, options, agents, threads and paths", async (shell, args, setUp) => {
  const terminal = new UserTerminal(join(instance.bin, shell), args, {
    cwd: instance.project,
    env: instance.env,
    columns: 160,
  });
  onTestFinished(() => terminal.close());
  const lineIs = (line) => terminal.sees((screen) => screen.split("\n").at(-1) === `% ${line}`.trim());
  terminal.type(`${setUp}\r`);
  await lineIs("");

  for (const [typed, completed] of [
    ["unar", "unarchive"],
    ["daemon rest", "daemon restart"],
    ["new --workt", "new --worktree"],
    ["new -d -a scr", "new -d -a scripted"],
    ["list --state wa", "list --state waiting"],
    ["attach scr", `attach ${key}`],
    [`stop . ${key.slice(0, 12)}`, `stop . ${key}`],
    ["new -C sou", "new -C sources/"],
    ["send . -f sources/p", "send . -f sources/prompt.txt"],
  ]) {
    terminal.type(`agentctl ${typed}\t`);
    expect(await lineIs(`agentctl ${completed}`)).not.toMatch(/error|not found/);
    terminal.type("\x15");
    await lineIs("");
  }
});
