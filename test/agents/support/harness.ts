import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, onTestFailed, onTestFinished } from "vitest";
import { Instance, root } from "../../support/instance.ts";
import { ScriptedModel } from "./model.ts";

export const pinnedBin = join(root, "test/agents/node_modules/.bin");

/**
 * One set-up for each file in `setups/`, which exports `setup`:
 * - `id`, and `programs`: the pinned programs to put on the PATH
 * - `tools.shell(command)`, `tools.question(text, options)`: the agent's own tool calls, as `{ name, input }`;
 *   `tools.yoloShell(command)` where the call differs under YOLO
 * - `configure(instance, { url, trusted })`: writes its settings under the throwaway HOME, and returns its variables
 * - `newConversation`: the command that begins another conversation
 * - `afterRefusedKey`: the state after a 401, if not `idle`; `asksForTrust: false` if it has no trust dialog
 */
export const setups = Object.values(import.meta.glob("./setups/*.ts", { eager: true })).map(({ setup }) => setup);

/**
 * An agentd instance in which one real agent is installed and talks to a scripted model. `trusted: false` leaves
 * the project folder untrusted, and `atEnd` takes its clean-ups; the other options are those of `createInstance`.
 */
export async function withRealAgent(id, { trusted = true, atEnd = onTestFinished, ...options } = {}) {
  const instance = new Instance(options);
  atEnd(() => instance.dispose());
  const model = await addRealAgent(instance, id, { trusted, atEnd });
  Object.assign(instance.env, options.env);
  return { instance, model, setup: setupOf(id) };
}

/**
 * One launch for several tests of a suite, since it takes an agent up to 15 s of CPU. Each test must leave the thread idle,
 * and sees only its own turns in `model.turns`. The one after a failure gets a new launch.
 */
export function shared(launch) {
  const cleanUps = [];
  let [world, isSpoilt] = [undefined, false];
  const end = async () => {
    [world, isSpoilt] = [undefined, false];
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  };
  afterAll(end);
  return async () => {
    if (isSpoilt) await end();
    onTestFailed(() => {
      isSpoilt = true;
    });
    world ??= await launch({ atEnd: (cleanUp) => cleanUps.push(cleanUp) });
    world.model.turns = [];
    return world;
  };
}

/** Installs a real agent in an instance, and returns its model. */
export async function addRealAgent(instance, id, { trusted = true, atEnd = onTestFinished } = {}) {
  const setup = setupOf(id);
  const model = new ScriptedModel(setup.tools);
  await model.start();
  atEnd(() => model.stop());
  for (const program of setup.programs) linkPinned(instance, program);
  Object.assign(instance.env, setup.configure(instance, { url: model.url, trusted }));
  return model;
}

export function linkPinned(instance, program) {
  symlinkSync(join(pinnedBin, program), join(instance.bin, program));
}

function setupOf(id) {
  const setup = setups.find((candidate) => candidate.id === id);
  if (!setup) throw new Error(`test/agents/support/setups has no set-up for ${id}`);
  return setup;
}
