import { defineCommand } from "../frame/command.ts";
import { requestParams, respond } from "../threads/requests.ts";

export const deny = defineCommand({
  name: "deny",
  summary: "Deny the open request, or dismiss a question",
  params: requestParams,
  examples: [["agentctl deny .", "Refuse what the agent asks to do"]],
  run: (input, cli) => respond(cli, input, "Denied", (target) => cli.request("thread/deny", target)),
});
