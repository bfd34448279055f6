import { homedir } from "node:os";
import { join } from "node:path";
import type { ServiceManager } from "./manager.ts";

const domain = `gui/${process.getuid?.()}`;

export const launchd: ServiceManager = {
  title: "launchd",
  template: "launchd/agentd.plist",
  fileOf: (name, env) => join(env.HOME || homedir(), "Library/LaunchAgents", `${name}.plist`),
  fill(template, { name, command, env }) {
    const variables = Object.entries(env).map(([key, value]) => `\n    <key>${key}</key>${string(value)}`);
    return template
      .replace("<string>agentd</string>", () => string(name))
      .replace(/<array>.*<\/array>/, () => `<array>${command.map(string).join("")}</array>`)
      .replace("<dict/>", () => `<dict>${variables.join("")}\n  </dict>`);
  },
  escape: escapeXml,
  enable: (_, file) => [["launchctl", "bootstrap", domain, file]],
  disable: (name) => ["launchctl", "bootout", `${domain}/${name}`],
  start: (name) => ["launchctl", "kickstart", `${domain}/${name}`],
  inspect: (name) => ["launchctl", "print", `${domain}/${name}`],
};

function string(value: string): string {
  return `<string>${escapeXml(value)}</string>`;
}

function escapeXml(value: string): string {
  return value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
