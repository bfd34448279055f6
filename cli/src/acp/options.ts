import { isDeepStrictEqual } from "node:util";
import type { SessionConfigOption, SessionModeState, SessionUpdate } from "@agentclientprotocol/sdk";
import type { Choice, Result } from "@agentd/protocol";

export type Options = Result<"thread/options">;

/** Modes are given twice: newer editors read config options, and older ones `modes`. */
export function describeOptions({ mode, modes, model, models }: Options): {
  modes?: SessionModeState;
  configOptions: SessionConfigOption[];
} {
  return {
    modes: mode && modes.length > 0 ? { currentModeId: mode, availableModes: modes } : undefined,
    configOptions: [...select("mode", "Mode", mode, modes), ...select("model", "Model", model, models)],
  };
}

export function optionUpdates(before: Options, now: Options): SessionUpdate[] {
  const updates: SessionUpdate[] = [];
  const { configOptions } = describeOptions(now);
  if (now.mode && now.mode !== before.mode)
    updates.push({ sessionUpdate: "current_mode_update", currentModeId: now.mode });
  if (!isDeepStrictEqual(configOptions, describeOptions(before).configOptions)) {
    updates.push({ sessionUpdate: "config_option_update", configOptions });
  }
  if (!isDeepStrictEqual(now.commands, before.commands)) {
    const availableCommands = now.commands.map(({ id, description = "" }) => ({ name: id, description }));
    updates.push({ sessionUpdate: "available_commands_update", availableCommands });
  }
  return updates;
}

function select(
  id: "mode" | "model",
  name: string,
  current: string | undefined,
  choices: Choice[],
): SessionConfigOption[] {
  if (current === undefined || choices.length === 0) return [];
  const options = choices.map(({ id, ...labels }) => ({ value: id, ...labels }));
  return [{ type: "select", id, name, category: id, currentValue: current, options }];
}
