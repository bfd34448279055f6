import { homedir } from "node:os";
import { join } from "node:path";
import type { CommandLine, ServiceManager } from "./manager.ts";

const systemctl = (...args: string[]): CommandLine => ["systemctl", "--user", ...args];

export const systemd: ServiceManager = {
  title: "systemd",
  template: "systemd/agentd.service",
  fileOf: (name, env) =>
    join(env.XDG_CONFIG_HOME || join(env.HOME || homedir(), ".config"), "systemd/user", `${name}.service`),
  fill: (template, { command, env }) =>
    template.replace(/^ExecStart=.*$/m, () =>
      [
        // The colon keeps systemd from expanding a `$` in a path.
        `ExecStart=:${command.map(quote).join(" ")}`,
        ...Object.entries(env).map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`),
      ].join("\n"),
    ),
  escape: escapeValue,
  enable: (name) => [systemctl("daemon-reload"), systemctl("enable", name), systemctl("restart", name)],
  disable: (name) => systemctl("disable", "--now", name),
  forget: systemctl("daemon-reload"),
  start: (name) => systemctl("start", name),
  inspect: (name) => systemctl("show", "--property=MainPID", name),
};

function quote(value: string): string {
  return `"${escapeValue(value)}"`;
}

function escapeValue(value: string): string {
  return value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("%", "%%");
}
