import { type Static, Type } from "typebox";
import { Flag, message, method, Optional, Text, ThreadKey, Warnings } from "./common.ts";

export const KeyStatus = Type.Object(
  {
    agent: Text(),
    name: Text(),
    description: Optional(Text()),
    connected: Type.Boolean(),
    last4: Optional(Text()),
    keyUrl: Optional(Text()),
    keyCaution: Optional(Text("Show it before asking for a key.")),
  },
  { title: "KeyStatus" },
);
export type KeyStatus = Static<typeof KeyStatus>;

export const keyMethods = {
  "key/list": method(
    "Each agent that takes a key, and whether it has one.",
    { agent: Optional(Text("Only this one.")) },
    {
      keys: Type.Array(KeyStatus),
      protection: Type.Enum(["keyRing", "keyFile"], { description: "Where the key that encrypts them is kept." }),
      warnings: Warnings,
    },
  ),
  "key/set": method(
    "Stores an agent's key, and revives the threads that were blocked on the old one.",
    { agent: Text(), key: Type.String({ minLength: 1 }) },
    { key: KeyStatus, revived: Type.Array(ThreadKey), warnings: Warnings },
  ),
  "key/remove": method(
    "Removes an agent's key and stops the threads that use it.",
    { agent: Text(), dryRun: Flag("Change nothing, and only tell which threads would stop.") },
    { stopped: Type.Array(ThreadKey) },
  ),
};

export const keyEvents = {
  "key.updated": message("A key was set or removed.", { key: KeyStatus }),
};
