import { withRealAgent } from "./harness.ts";

const patience = { timeout: 60_000 };
const endings = ["prompt.finished", "prompt.cancelled", "prompt.failed"];

/** A terminal thread of a real agent, once it is ready. `options` are those of `withRealAgent`. */
export async function converse(agent, params = {}, options = {}) {
  const world = await withRealAgent(agent, options);
  const thread = await Conversation.start(world.instance, { agent, ...params });
  await thread.until("idle");
  return { ...world, thread };
}

/** One thread, as a script would drive it. */
export class Conversation {
  static async start(instance, params) {
    const { thread, prompt } = await instance.call("thread/start", {
      cwd: instance.project,
      env: instance.env,
      ...params,
    });
    return new Conversation(instance, thread.key, prompt);
  }

  constructor(instance, key, firstPrompt = undefined) {
    Object.assign(this, { instance, key, firstPrompt });
  }

  call(method, params = {}) {
    return this.#explained(this.instance.call(method, { thread: this.key, ...params }));
  }

  now() {
    return this.instance.thread(this.key);
  }

  until(wanted) {
    return this.#explained(this.instance.until(this.key, wanted, patience));
  }

  /** The open request, once its summary holds this text. */
  async asks(text) {
    return (await this.until(({ waitingFor }) => waitingFor?.summary.includes(text))).waitingFor;
  }

  async send(text, params = {}) {
    return (await this.call("prompt/send", { text, ...params })).prompt;
  }

  /** The prompt as it is once it has ended. */
  async ended({ id }) {
    const hasEnded = (event) => endings.includes(event.type) && event.prompt.id === id;
    return (await this.#explained(this.instance.event(hasEnded, patience))).prompt;
  }

  /** Sends a prompt and expects its turn to end well. */
  async turn(text) {
    await this.finished(await this.send(text));
  }

  async finished(prompt) {
    const { state, error } = await this.ended(prompt);
    if (state !== "finished") await this.#explained(Promise.reject(new Error(`The prompt ${state}: ${error}`)));
  }

  async screen() {
    return (await this.instance.call("terminal/screen", { thread: this.key })).text;
  }

  /** The states that were published after an event, such as `waiting:permission`. */
  async statesSince(seq) {
    const events = (await this.instance.events()).filter((event) => event.seq > seq && event.previousState);
    const threads = events.map(({ thread }) => thread).filter(({ key }) => key === this.key);
    return threads.map(({ state, waitingFor }) => (waitingFor ? `${state}:${waitingFor.kind}` : state));
  }

  /** The instance is gone by the time a failure is reported, so the screen goes into the error. */
  async #explained(work) {
    try {
      return await work;
    } catch (error) {
      error.message += `\n${await this.screen().catch(() => "")}`;
      throw error;
    }
  }
}
