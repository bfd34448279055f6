import { type Static, Type } from "typebox";
import { limits } from "../limits.ts";
import { Flag, message, method, Optional, Text, ThreadKey, ThreadRef } from "./common.ts";
import { Thread } from "./thread.ts";

export const TerminalSize = Type.Object(
  {
    columns: Type.Integer({ minimum: 2, maximum: limits.terminalColumns }),
    rows: Type.Integer({ minimum: 1, maximum: limits.terminalRows }),
  },
  { title: "TerminalSize" },
);
export type TerminalSize = Static<typeof TerminalSize>;

const color = Text("In X11 form, as a terminal answers OSC 10 and 11: `rgb:ffff/ffff/ffff`.");

export const TerminalColors = Type.Object(
  { foreground: color, background: color },
  { title: "TerminalColors", description: "What the agent is told when it asks for the terminal's colours." },
);
export type TerminalColors = Static<typeof TerminalColors>;

const stream = Text("The id that `terminal/attach` gave.");

export const terminalMethods = {
  "terminal/attach": method(
    "Streams a live thread's terminal, beginning with a repaint. It follows restarts and `/clear`, and wakes a suspended thread.",
    {
      thread: ThreadRef,
      size: Optional(TerminalSize),
      colors: Optional(TerminalColors),
      screenOnly: Flag("Leave the scrollback out of the first repaint, for a client that has shown it already."),
    },
    { stream: Text(), thread: Thread },
  ),
  "terminal/settings": method(
    "The user's settings for a client that attaches.",
    {},
    { detachKey: Text("A control key, such as `ctrl-]`.") },
  ),
  "terminal/input": method("Types into the terminal. Best sent as a notification.", { stream, data: Text() }, {}),
  "terminal/resize": method("Resizes the terminal.", { stream, size: TerminalSize }, {}),
  "terminal/detach": method("Ends a stream. The thread runs on.", { stream }, {}),
  "terminal/keys": method(
    "Types plain keys at once, past the queue and whatever the screen shows. At a dialog they may approve it.",
    { thread: ThreadRef, data: Text() },
    {},
  ),
  "terminal/screen": method(
    "The terminal's text; for a thread that is not live, its last screen.",
    { thread: ThreadRef, scrollback: Flag() },
    { text: Text() },
  ),
};

export const terminalNotifications = {
  "terminal/output": message("What the agent printed, less the queries, which agentd answers itself.", {
    stream,
    data: Text(),
    repaint: Flag("`data` draws the whole terminal afresh. Reset its modes, clear it and home the cursor first."),
  }),
  "terminal/closed": message("The stream ended, because its thread stopped or left the terminal.", {
    stream,
    key: ThreadKey,
  }),
};
