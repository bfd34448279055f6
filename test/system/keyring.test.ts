import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createInstance } from "../support/instance.ts";

/** A session bus of the instance's own, which can start no service of the machine's. */
async function startBus(instance) {
  const address = `unix:path=${instance.dir}/bus`;
  const policy = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
  const config = `<busconfig><listen>${address}</listen><policy context="default">${policy}</policy></busconfig>`;
  const env = { PATH: process.env.PATH, HOME: instance.home, XDG_RUNTIME_DIR: instance.home };
  const bus = spawn("dbus-daemon", ["--config-file", instance.write("bus.xml", config), "--print-address"], { env });
  await once(bus.stdout, "data");
  Object.assign(instance.env, { AGENTD_KEYRING: "", DBUS_SESSION_BUS_ADDRESS: address });
  return { env: { ...env, DBUS_SESSION_BUS_ADDRESS: address }, stop: stopper(bus) };
}

function startKeyRing({ env }, { unlocked }) {
  const args = ["--foreground", "--components=secrets", ...(unlocked ? ["--unlock"] : [])];
  const ring = spawn("gnome-keyring-daemon", args, { env, stdio: ["pipe", "ignore", "ignore"] });
  ring.stdin.end("made-up password");
  return { stop: stopper(ring), ready: () => gdbus(env, "wait --session --timeout 30 org.freedesktop.secrets") };
}

async function gdbus(env, args) {
  const [code] = await once(spawn("gdbus", args.split(" "), { env, stdio: "ignore" }), "exit");
  expect(code).toBe(0);
}

function stopper(child) {
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  onTestFinished(stop);
  return stop;
}

describe.runIf(process.platform === "linux")("with GNOME Keyring", () => {
  test("the master key lives in the key ring, and is back once that is unlocked", async () => {
    const instance = createInstance();
    const bus = await startBus(instance);
    const keyFile = join(instance.state, "master.key");
    const restart = async (options) => {
      await instance.killDaemon();
      await ring.stop();
      ring = startKeyRing(bus, options);
      await ring.ready();
    };
    const list = (agent) => instance.call("key/list", { agent });

    let ring = startKeyRing(bus, { unlocked: true });
    await ring.ready();
    await instance.call("key/set", { agent: "gemini", key: "made-up-key-1111" });
    expect(await list("gemini")).toMatchObject({ protection: "keyRing", keys: [{ last4: "1111" }] });
    expect(existsSync(keyFile)).toBe(false);

    await restart({ unlocked: false });
    expect(await list("gemini")).toMatchObject({ protection: "keyFile", warnings: [{ code: "KEY_UNREADABLE" }] });
    await instance.call("key/set", { agent: "copilot", key: "made-up-key-2222" });

    await restart({ unlocked: true });
    expect(await list("gemini")).toMatchObject({ protection: "keyRing", keys: [{ last4: "1111" }] });
    expect(await list("copilot")).toMatchObject({ keys: [{ last4: "2222" }] });
  });

  test("a bus without a key ring means the key file, not the kernel's store", async () => {
    const instance = createInstance();
    await startBus(instance);
    await instance.call("key/set", { agent: "gemini", key: "made-up-key-1111" });
    expect((await instance.call("key/list")).protection).toBe("keyFile");
    expect(existsSync(join(instance.state, "master.key"))).toBe(true);
  });
});
