import { Type } from "typebox";
import { method, Optional, Text, ThreadRef } from "./common.ts";
import { Choice, Thread } from "./thread.ts";

export const modeMethods = {
  "thread/options": method(
    "The modes, models and slash commands that an ACP thread's agent offers.",
    { thread: ThreadRef },
    {
      mode: Optional(Text()),
      modes: Type.Array(Choice),
      model: Optional(Text()),
      models: Type.Array(Choice),
      commands: Type.Array(Choice),
    },
  ),
  "thread/setMode": method(
    "Sets the mode, also for later launches.",
    { thread: ThreadRef, mode: Text() },
    { thread: Thread },
  ),
  "thread/setModel": method(
    "Sets the model, also for later launches.",
    { thread: ThreadRef, model: Text() },
    { thread: Thread },
  ),
};
