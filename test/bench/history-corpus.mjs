// Writes made-up Claude Code, Codex, Gemini and Copilot histories under a throwaway HOME, the same for the same seed.
// Usage: node test/bench/history-corpus.mjs HOME [CONVERSATIONS] [MEGABYTES]
import { existsSync, mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const minute = 60_000;
const vocabularySize = 50_000;

/**
 * Returns `{ bytes, words, latest }`, the last being the ids of the hundred newest. The words are for searches: `common` is in nearly every message,
 * `medium` in one conversation of a hundred, `recent` in the newest hundred, and `rare` only in the oldest.
 */
export function writeCorpus(
  home,
  { conversations = 10_000, megabytes = 2048, projects = 100, seed = 1, isEven = false } = {},
) {
  const random = randomFrom(seed);
  const say = speaker(random, Math.min(2_000_000, 10_000 + megabytes * 10_000));
  const words = { common: wordAt(1), medium: "marmalade", rare: "xylophone", recent: "newcomer" };
  const agents = [claude, claude, codex, codex, gemini, copilot];
  const meanSize = (megabytes * 2 ** 20) / conversations;
  const ids = [];
  let bytes = 0;
  for (let n = 0; n < conversations; n++) {
    const cwd = join(home, "projects", `project-${Math.floor(random() ** 2 * projects)}`);
    mkdirSync(cwd, { recursive: true });
    let now = Date.UTC(2026, 0, 1) + n * 30 * minute;
    const tick = () => {
      now += 1000;
      return new Date(now).toISOString();
    };
    const uuid = () =>
      "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => Math.floor(random() * 16).toString(16));
    const id = uuid();
    ids.push(id);
    const { path, header, turn } = agents[n % agents.length]({ home, cwd, id, title: say(30), tick, uuid });

    let text = lines(header);
    let marks = [
      n === 0 && words.rare,
      n % 100 === 50 && words.medium,
      n >= conversations - 100 && words.recent,
    ].filter(Boolean);
    // Most conversations are short, and a few are very long.
    const size = isEven ? meanSize : -Math.log(1 - random()) * meanSize;
    do {
      const prompt = [say(200), ...marks].join(" ");
      // About half of a real transcript is the agent's own bookkeeping.
      const parts = {
        prompt,
        thought: say(400),
        command: say(40),
        output: say(4000),
        reply: say(800),
        filler: say(5000),
      };
      text += lines(turn(parts));
      marks = [];
    } while (text.length + 6000 < size);
    write(path, text);
    utimesSync(path, new Date(now), new Date(now));
    bytes += text.length;
  }
  return { bytes, words, latest: ids.slice(-100) };
}

function claude({ home, cwd, id, title, tick, uuid }) {
  const record = (type, content, message = {}) => ({
    type,
    message: { role: type, content, ...message },
    uuid: uuid(),
    timestamp: tick(),
    cwd,
  });
  const costing = (id, text) => {
    const usage = { input_tokens: 100, cache_read_input_tokens: 9000, output_tokens: text.length };
    return { id: `msg_${id}`, model: "claude-sonnet-4-5", usage };
  };
  return {
    path: join(home, ".claude/projects", cwd.replace(/\W/g, "-"), `${id}.jsonl`),
    header: [{ type: "ai-title", aiTitle: title }],
    turn: ({ prompt, thought, command, output, reply, filler }, call = uuid()) => [
      { ...record("user", prompt), origin: { kind: "human" }, entrypoint: "cli" },
      { type: "api-request-blob", message: filler },
      record("assistant", [{ type: "thinking", thinking: thought }], costing(call, thought)),
      record("assistant", [{ type: "tool_use", id: call, name: "Bash", input: { command } }], costing(call, thought)),
      record("user", [{ type: "tool_result", tool_use_id: call, content: output }]),
      record("assistant", [{ type: "text", text: reply }], costing(uuid(), reply)),
    ],
  };
}

function codex({ home, cwd, id, title, tick, uuid }) {
  const start = tick();
  const item = (type, fields) => ({
    timestamp: tick(),
    type: "event_msg",
    payload: { type: "item_completed", item: { type, id: uuid(), ...fields } },
  });
  let outputSoFar = 0;
  const costing = (text) => {
    const [timestamp, usage] = [tick(), { input_tokens: 9100, cached_input_tokens: 9000, output_tokens: text.length }];
    outputSoFar += text.length;
    const info = { last_token_usage: usage, total_token_usage: { ...usage, output_tokens: outputSoFar } };
    return [
      { timestamp, type: "token_usage_record", payload: { response_id: uuid(), model: "gpt-5", usage } },
      { timestamp, type: "event_msg", payload: { type: "token_count", info } },
    ];
  };
  write(join(home, ".codex/session_index.jsonl"), lines([{ id, thread_name: title }]), "a");
  const name = `rollout-${start.slice(0, 19).replaceAll(":", "-")}-${id}.jsonl`;
  return {
    path: join(home, ".codex/sessions", ...start.slice(0, 10).split("-"), name),
    header: [{ timestamp: start, type: "session_meta", payload: { id, cwd, source: "cli" } }],
    turn: ({ prompt, thought, command, output, reply, filler }) => [
      { timestamp: tick(), type: "turn_context", payload: { model: "gpt-5", instructions: filler } },
      item("UserMessage", { content: [{ type: "text", text: prompt }] }),
      item("Reasoning", { summary_text: [thought] }),
      ...costing(thought),
      item("CommandExecution", { command: ["sh", "-c", command], status: "completed", aggregated_output: output }),
      item("AgentMessage", { content: [{ type: "Text", text: reply }] }),
      ...costing(reply),
    ],
  };
}

function gemini({ home, cwd, id, title, tick, uuid }) {
  const start = tick();
  const folder = join(home, ".gemini/tmp", cwd.split("/").at(-1));
  // Once, as Gemini does: a running daemon could read it empty between two writes.
  if (!existsSync(folder)) write(join(folder, ".project_root"), cwd);
  const message = (type, fields) => ({ id: uuid(), timestamp: tick(), type, ...fields });
  const costing = (text) => ({ model: "gemini-2.5-pro", tokens: { input: 9100, cached: 9000, output: text.length } });
  return {
    path: join(folder, "chats", `session-${start.slice(0, 16).replace(":", "-")}-${id.slice(0, 8)}.jsonl`),
    header: [{ sessionId: id, startTime: start, kind: "main" }, { $set: { summary: title } }],
    turn({ prompt, thought, command, output, reply, filler }) {
      const result = [{ functionResponse: { response: { output } } }];
      const call = { name: "run_shell_command", args: { command }, status: "success", result, resultDisplay: filler };
      return [
        message("user", { content: [{ text: prompt }] }),
        message("gemini", { thoughts: [{ description: thought }], toolCalls: [call], ...costing(thought) }),
        message("gemini", { content: reply, ...costing(reply) }),
      ];
    },
  };
}

function copilot({ home, cwd, id, title, tick, uuid }) {
  const folder = join(home, ".copilot/session-state", id);
  write(join(folder, "workspace.yaml"), `id: ${id}\ncwd: ${JSON.stringify(cwd)}\nname: ${JSON.stringify(title)}\n`);
  const event = (type, data) => ({ type, data, id: uuid(), timestamp: tick() });
  return {
    path: join(folder, "events.jsonl"),
    header: [event("session.start", { sessionId: id, context: { cwd } })],
    turn: ({ prompt, thought, command, output, reply, filler }, toolCallId = uuid()) => [
      event("user.message", { content: prompt }),
      event("system.message", { content: filler }),
      event("tool.execution_start", { toolCallId, toolName: "bash", arguments: { command } }),
      event("tool.execution_complete", { toolCallId, success: true, result: { content: output } }),
      event("session.usage_record", { usage: { model: "gpt-5", inputTokens: 9100, outputTokens: reply.length } }),
      event("assistant.message", { content: reply, reasoningText: thought }),
    ],
  };
}

/** Gives texts of about a length, in which words are as unevenly spread as in a real language. */
function speaker(random, poolSize) {
  const vocabulary = [];
  const word = (rank) => {
    vocabulary[rank] ??= wordAt(rank);
    return vocabulary[rank];
  };
  const pool = Array.from({ length: poolSize }, () => word(Math.floor(vocabularySize ** random()))).join(" ");
  return (length) => {
    const start = pool.indexOf(" ", Math.floor(random() * (pool.length - 2 * length - 100))) + 1;
    return pool.slice(start, pool.indexOf(" ", start + length));
  };
}

function wordAt(rank) {
  const syllable = (digit) => "bdfgklmnprstvz"[digit % 14] + "aeiou"[digit % 5];
  return [...String(rank).padStart(2, "0")].map((digit, place) => syllable(Number(digit) + 3 * place)).join("");
}

function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

function lines(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

function write(path, text, flag = "w") {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [home, conversations = 10_000, megabytes = 2048] = process.argv.slice(2);
  if (!home) throw new Error("Usage: node test/bench/history-corpus.mjs HOME [CONVERSATIONS] [MEGABYTES]");
  console.log(JSON.stringify(writeCorpus(resolve(home), { conversations: +conversations, megabytes: +megabytes })));
}
