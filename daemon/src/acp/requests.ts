import type { PermissionOptionKind } from "@agentclientprotocol/sdk";
import { AgentdError, type WaitingFor } from "@agentd/protocol";
import type { Decision } from "../agents/behaviour.ts";
import { cancelled } from "../runner/acp/asks.ts";
import type { AcpEntry, Answer, AskMethod } from "../runner/acp/link.ts";
import { shortened } from "./content.ts";
import { type FormContent, type Question, questionsOf, readAnswer } from "./forms.ts";
import { Form, is, PermissionRequest } from "./shapes.ts";
import type { Transcriber } from "./transcriber.ts";

/** Something that the agent waits for the user to decide. */
export type OpenRequest = { id: string; summary: string } & (
  | { type: "permission"; toolCall: string; options: { optionId: string; kind: string }[] }
  | { type: "form"; questions: Question[]; answered: number; content: FormContent }
  | { type: "unreadable"; method: AskMethod }
);

/** What a decision leads to: an answer for the agent, or the form's next question. */
export type Consequence = { answer: Answer } | { next: OpenRequest };

const longestSummary = 1000;

/** A permission request also puts its tool call into the conversation, where it may not be yet. */
export function readRequest(
  { id, method, params }: Extract<AcpEntry, { type: "asked" }>,
  transcriber: Transcriber,
): OpenRequest {
  if (method === "session/request_permission" && is(PermissionRequest, params)) {
    const tool = transcriber.tool({ ...params.toolCall, status: "pending" }, true);
    const summary = tool.target && !tool.title.includes(tool.target) ? `${tool.title}: ${tool.target}` : tool.title;
    const options = params.options.map(({ optionId, kind }) => ({ optionId, kind }));
    return { type: "permission", id, summary, toolCall: tool.id, options };
  }
  if (method === "elicitation/create" && is(Form, params)) {
    return { type: "form", id, summary: params.message, questions: questionsOf(params), answered: 0, content: {} };
  }
  return { type: "unreadable", id, method, summary: `A request that agentd cannot read: ${JSON.stringify(params)}` };
}

export function waitingFor(request: OpenRequest, runId: string): WaitingFor {
  const id = `${runId}-${request.id}`;
  const summary = shortened(request.summary, longestSummary);
  if (request.type === "permission") {
    const canAlways = request.options.some(({ kind }) => kind === "allow_always");
    return { id, kind: "permission", summary, toolCall: request.toolCall, canAlways };
  }
  const question = request.type === "form" ? request.questions[request.answered] : undefined;
  if (request.type !== "form" || !question) return { id, kind: "permission", summary, canAlways: false };
  return {
    id: `${id}.${request.answered + 1}`,
    kind: "question",
    summary: shortened(question.summary, longestSummary),
    options: question.options.length > 0 ? question.options.map(({ label }) => label) : undefined,
  };
}

export function decide(request: OpenRequest, decision: Decision): Consequence {
  switch (request.type) {
    case "permission":
      return { answer: decidePermission(request.options, decision) };
    case "form":
      return decideForm(request, decision);
    case "unreadable":
      if (decision.type === "deny") return { answer: cancelled[request.method] };
      throw new AgentdError("UNSUPPORTED", "agentd cannot read this request, so it can only be denied.");
  }
}

/** Options are chosen by kind, and never by one that lasts longer than the user said. */
function decidePermission(options: { optionId: string; kind: string }[], decision: Decision): Answer {
  if (decision.type === "answer") throw notAQuestion();
  const wanted: PermissionOptionKind =
    decision.type === "deny" ? "reject_once" : decision.always ? "allow_always" : "allow_once";
  const option = options.find(({ kind }) => kind === wanted);
  if (option) return { outcome: { outcome: "selected", optionId: option.optionId } };
  if (decision.type === "deny") return cancelled["session/request_permission"];
  const [missing, advice] = decision.always ? ["always", "without"] : ["just once", "with"];
  throw new AgentdError(
    "UNSUPPORTED",
    `The agent does not offer to allow this ${missing}. Approve it ${advice} --always.`,
  );
}

function decideForm(form: Extract<OpenRequest, { type: "form" }>, decision: Decision): Consequence {
  if (decision.type === "deny") return { answer: { action: "decline" } };
  const question = form.questions[form.answered];
  if (!question) {
    if (decision.type === "answer") throw notAQuestion();
    return { answer: { action: "accept", content: {} } };
  }
  if (decision.type === "approve") throw new AgentdError("UNSUPPORTED", 'This is a question. Use "agentctl answer".');
  const content = { ...form.content, ...readAnswer(question, decision.text) };
  const answered = form.answered + 1;
  return answered < form.questions.length
    ? { next: { ...form, answered, content } }
    : { answer: { action: "accept", content } };
}

function notAQuestion(): AgentdError {
  return new AgentdError("UNSUPPORTED", 'This is a permission request. Use "agentctl approve" or "agentctl deny".');
}
