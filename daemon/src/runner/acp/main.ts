import { serve } from "../host/serve.ts";
import { AgentProcess } from "./agent-process.ts";
import type { AcpEntry, AcpRequests, AcpSpec } from "./link.ts";
import { Session } from "./session.ts";

void serve<AcpSpec, AcpEntry, AcpRequests>((spec, host) => {
  const session = new Session(spec, new AgentProcess(spec, host), host.journal);
  void session.run();
  return {
    requests: {
      prompt: async (request) => ({ sent: await session.prompt(request) }),
      answer: ({ id, answer }) => ({ taken: session.asks.settle(id, answer), position: host.journal.position }),
      cancel: () => {
        session.cancel();
        return {};
      },
      configure: async (change) => {
        await session.configure(change);
        return { position: host.journal.position };
      },
    },
  };
});
