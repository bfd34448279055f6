/** The part of OpenCode's interface for terminal plugins that is used here. */
interface Host {
  route: { current: { params?: { sessionID?: string } } };
  ui: { dialog: { open: boolean } };
  renderer: { writeOut(text: string): void };
  event: { on(type: string, handler: (event: { properties: EventFields }) => void): void };
  state: {
    ready: boolean;
    session: {
      get(id: string): { parentID?: string } | undefined;
      permission(id: string): { id: string; permission: string; patterns: string[]; metadata?: { command?: string } }[];
      question(id: string): { id: string }[];
    };
  };
}

interface EventFields {
  sessionID: string;
  info?: { id: string; parentID?: string };
  status?: { type: string };
  reply?: string;
  error?: { name: string; data?: { message?: string } };
}

interface Solid {
  createRoot(body: () => void): void;
  createEffect(body: () => void): void;
}

interface Report {
  state: string;
  id?: string;
  kind?: string;
  message?: string;
}

/** A module for OpenCode to load into its terminal UI. It opens no port and writes no file. */
export const pluginSource = `import * as solid from "solid-js";
export default { id: "agentd", tui: async (host) => (${reportState})(host, solid) };
`;

/**
 * Makes OpenCode announce its state and its conversation's id with OSC 7501, as other agents do by themselves.
 * This runs inside OpenCode, as text, so it may use nothing from outside its own body.
 */
function reportState({ route, ui, renderer, event, state }: Host, { createRoot, createEffect }: Solid): void {
  let conversation: string | undefined;
  let busy = false;
  let ending: Report = { state: "done" };
  let told = "";
  /** The conversations that have asked something, which include those of sub-agents. */
  const askers = new Set<string>();
  const rootOf = (id: string): string => state.session.get(id)?.parentID ?? id;

  // The renderer's own channel keeps a report from landing in the middle of a frame.
  const write = ({ message, ...fields }: Report): void => {
    const msg = message && Buffer.from(message.slice(0, 500)).toString("base64");
    const pairs = Object.entries({ ...fields, app: "opencode", msg }).filter(([, value]) => value);
    renderer.writeOut(`\x1b]7501;${pairs.map((pair) => pair.join("=")).join(":")}\x1b\\`);
  };

  const tell = (report: Report, request = ""): void => {
    const news = JSON.stringify([report, request]);
    if (news === told) return;
    // Two requests in a row can read the same.
    if (request && told.includes('"blocked"')) write({ state: "working" });
    told = news;
    write(report);
  };

  const update = (): void => {
    const shown = route.current.params?.sessionID;
    const covered = ui.dialog.open;
    const asking = shown ? [shown, ...askers].filter((id) => rootOf(id) === shown).sort() : [];
    const [permission] = asking.flatMap((id) => state.session.permission(id));
    const [question] = asking.flatMap((id) => state.session.question(id));
    if (busy && permission) {
      const message = `${permission.permission}: ${permission.metadata?.command ?? permission.patterns.join(", ")}`;
      tell({ state: "blocked", kind: "permission", message }, permission.id);
    } else if (busy && question) tell({ state: "blocked", kind: "question" }, question.id);
    else if (busy) tell({ state: "working" });
    else if (state.ready && (!shown || state.session.get(shown))) {
      if (!covered || told.includes('"working"')) tell(ending);
      if (covered) tell({ state: "blocked", kind: "question", message: "A menu is open" });
    }
  };

  const open = (id: string): void => {
    if (id === conversation) return;
    [conversation, busy, ending] = [id, false, { state: "done" }];
    write({ state: "idle", id: "conversation", message: id });
  };

  // A turn is followed by events and not by the UI's state, which skips one that is quick enough.
  const follow = (type: string, handle: (fields: EventFields) => void): void =>
    event.on(type, ({ properties }) => {
      if (properties.sessionID !== conversation) return;
      handle(properties);
      update();
    });
  follow("session.status", ({ status }) => {
    busy = status?.type !== "idle";
    if (busy) ending = { state: "done" };
  });
  follow("session.error", ({ error }) => {
    const aborted = error?.name === "MessageAbortedError";
    // A prompt for an unknown model fails without ever being busy.
    if (!aborted && ending.state === "done") tell({ state: "working" });
    ending = aborted ? { state: "idle" } : { state: "error", message: error?.data?.message ?? error?.name };
  });
  const refused = ({ reply = "reject" }: EventFields): void => {
    if (reply === "reject") ending = { state: "idle" };
  };
  follow("permission.replied", refused);
  follow("question.rejected", refused);
  event.on("session.created", ({ properties: { info } }) => {
    if (info && !info.parentID) open(info.id);
  });

  createRoot(() => {
    let lastShown: string | undefined;
    createEffect(() => {
      const shown = route.current.params?.sessionID;
      if (shown && shown !== lastShown && state.session.get(shown)) {
        lastShown = shown;
        open(rootOf(shown));
      }
      update();
    });
    for (const type of ["permission.asked", "question.asked"]) {
      event.on(type, ({ properties: { sessionID } }) => {
        if (askers.has(sessionID)) return;
        askers.add(sessionID);
        createRoot(() => createEffect(update));
      });
    }
  });
}
