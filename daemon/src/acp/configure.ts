import { AgentdError, hasCode, messageOf, type Warning } from "@agentd/protocol";
import type { SettingChange } from "../runner/acp/link.ts";
import { type AcpRun, caughtUp, reportOffers, reportState } from "./memory.ts";
import { findChoice, type OfferStore, type Offers, type SettingName } from "./offers.ts";

/** Gives a session that has just opened the thread's model and mode, and then calls it ready. Safe to repeat. */
export async function configure(run: AcpRun, store: OfferStore): Promise<void> {
  const notices: Warning[] = [];
  const attempt = async (what: string, required: boolean, change: () => SettingChange): Promise<void> => {
    try {
      await applyChange(run, change());
    } catch (error) {
      if (hasCode(error, "CONNECTION_LOST")) throw error;
      if (required)
        notices.push({ code: "SETTING_NOT_APPLIED", message: `The ${what} was not set. ${messageOf(error)}` });
    }
  };

  for (const [configId, value] of Object.entries(run.memory.options ?? {})) {
    await attempt(`${configId} "${value}"`, true, () => ({ setting: "option", configId, value }));
  }
  // The modes on offer can depend on the model.
  for (const setting of ["model", "mode"] as const) {
    const wanted = run.memory.wanted[setting];
    const offers = store.get(run.thread.key);
    if (!wanted || wanted.value === offers[setting]?.current) continue;
    await attempt(`${setting} "${wanted.value}"`, wanted.required, () => changeTo(offers, setting, wanted.value));
  }
  if (run.memory.unusedArgs.length > 0) {
    const message = `These arguments only work in the terminal, and were left out: ${run.memory.unusedArgs.join(" ")}`;
    notices.push({ code: "ARGUMENTS_UNUSED", message });
  }
  run.update((step) => {
    step.memory.phase = "ready";
    for (const notice of notices) step.observe.notice(notice);
    reportOffers(step, store.get(step.run.thread.key));
    reportState(step);
  });
}

/** Checked here, because an agent may confirm a value that it does not have. */
export function changeTo(offers: Offers, name: SettingName, wanted: string): SettingChange {
  const setting = offers[name];
  if (!setting) throw new AgentdError("UNSUPPORTED", `This thread's agent offers no ${name}s over ACP.`);
  const choice = findChoice(setting, wanted);
  if (choice) return { setting: name, value: choice.id, configId: setting.configId };
  const listed = setting.choices.map(({ id }) => id).join(", ");
  throw new AgentdError("INVALID_PARAMS", `The agent has no ${name} "${wanted}". Choose one of: ${listed}.`);
}

/** Resolves once the agent's confirmation has been stored. */
export async function applyChange(run: AcpRun, change: SettingChange): Promise<void> {
  const { position } = await run.runner.request("configure", change);
  await caughtUp(run, position);
}
