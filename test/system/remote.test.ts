import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { agentctl, Instance } from "../support/instance.ts";
import { processesWith } from "../support/processes.ts";
import { ctlInTerminal } from "../support/pty.ts";
import { recorded, scriptedAgent } from "../support/scripted.ts";

const here = new Instance({ env: { ORIGIN: "here" } });
const there = new Instance({ agents: [scriptedAgent()], config: { defaultAgent: "scripted" } });
const remotely = (...args) => ["--host", "devbox", ...args];
let sshd: ReturnType<typeof spawn>;

beforeAll(async () => {
  const [port, closedPort] = [await freePort(), await freePort()];
  const [hostKey, userKey] = ["host-key", "user-key"].map((name) => join(here.dir, name));
  for (const key of [hostKey, userKey]) execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);

  const server = `ListenAddress 127.0.0.1:${port}
    HostKey ${hostKey}
    AuthorizedKeysFile ${userKey}.pub
    AuthenticationMethods publickey
    StrictModes no
    PermitUserRC no
    PidFile none
    SetEnv HOME=${there.home} PATH=${join(there.dir, "plain")} SHELL=/bin/sh`;
  const client = `Host devbox
      Port ${port}
    Host asleep
      Port ${closedPort}
    Host *
      HostName 127.0.0.1
      HostKeyAlias devbox
      User ${userInfo().username}
      IdentityFile ${userKey}
      IdentitiesOnly yes
      IdentityAgent none
      BatchMode yes
      UserKnownHostsFile ${here.write("known-hosts", `devbox ${readFileSync(`${hostKey}.pub`, "utf8")}`)}`;
  here.write("bin/ssh", `#!/bin/sh\nexec /usr/bin/ssh -F ${here.write("ssh-config", client)} "$@"\n`, 0o700);

  // As with nvm, only the profile puts Node on PATH. It also talks, and reads its input.
  symlinkSync(agentctl, join(there.bin, "agentctl"));
  const variables = Object.entries({ ...there.env, ORIGIN: "there" }).map(([name, value]) => `export ${name}=${value}`);
  there.write("home/.profile", [...variables, `cd ${there.project}`, "echo Welcome", "read -r line"].join("\n"));

  // /etc/profile expects this much.
  there.write("plain/id", `#!/bin/sh\nexec /usr/bin/id "$@"\n`, 0o700);

  // Started by root, sshd insists on this empty folder.
  if (process.getuid() === 0 && process.platform === "linux") mkdirSync("/run/sshd", { recursive: true });
  sshd = spawn("/usr/sbin/sshd", ["-D", "-e", "-f", here.write("sshd-config", server)]);
  const [greeting] = await once(sshd.stderr, "data");
  expect(String(greeting)).toContain("Server listening");
});

afterAll(async () => {
  if (sshd?.kill()) await once(sshd, "exit");
  await Promise.all([here.dispose(), there.dispose()]);
});

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

test("a command runs with the other machine's daemon, paths and environment", async () => {
  const prompt = "it's \"$(touch pwned)\" `id` \\' \\\\ $HOME\n- 🎉";
  const started = await here.ctl(remotely("new", "--json", prompt));
  const thread = JSON.parse(started.stdout);
  expect(thread.cwd).toBe(there.project);
  expect((await recorded(there, "prompt"))[0].text).toBe(prompt);

  const asked = await here.ctl(remotely("send", thread.key, "--wait"), { input: "env ORIGIN" });
  await recorded(there, "prompt", 2);
  expect(asked.code).toBe(0);
  expect((await here.ctl(remotely("logs", thread.key, "--screen"))).stdout).toMatch(/env ORIGIN\n.*there/);
  expect((await here.ctl(remotely("show", "nobody"))).code).toBe(4);
  expect(processesWith(here.state)).toEqual([]);
});

test("attach works through ssh, and the thread outlives the login", async () => {
  const terminal = ctlInTerminal(here, remotely("new", "nothing", "--title", "remote"), { columns: 91, rows: 27 });
  await terminal.sees("ready>");
  terminal.type("size\r");
  await terminal.sees(/91\D+27/);
  terminal.type("\x1c");
  expect((await terminal.exited).exitCode).toBe(0);
  expect(await there.converse("remote", "still here")).toMatchObject({ state: "finished" });
});

test("a host that cannot be reached is named, with ssh's reason", async () => {
  const { code, stdout } = await here.ctl(["list", "--host=asleep", "--json"]);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).error).toMatchObject({
    code: "HOST_UNREACHABLE",
    message: expect.stringMatching(/asleep.*Connection refused/),
  });
  expect((await here.ctl(["--host", "-oProxyCommand=true", "list"])).code).toBe(2);
});

test("a host without agentctl says what to install", async () => {
  there.write("home/.profile", "export PATH=/nonexistent");
  expect(await here.ctl(remotely("list"))).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("Install agentd"),
  });
});
