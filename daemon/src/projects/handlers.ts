import type { Handlers } from "../rpc/handlers.ts";
import type { Services } from "../services.ts";
import { projectOf } from "./locate.ts";
import { Projects } from "./projects.ts";
import { listThreads } from "./thread-list.ts";

export function projectHandlers(
  deps: Pick<Services, "db" | "events" | "threads" | "history">,
): Pick<Handlers, "thread/list" | "project/list" | "project/showMore" | "thread/ensureVisible"> {
  const projects = new Projects(deps);
  return {
    "thread/list": async (query) => {
      if (query.scope !== "live") await deps.history.prepareListing();
      const { threads, ...page } = listThreads(deps, query);
      return { threads: threads.map((thread) => deps.threads.view(thread)), ...page, indexing: deps.history.backlog() };
    },
    "project/list": async ({ threads }) => {
      await deps.history.prepareListing();
      const shown = threads ? listThreads(deps, { scope: "recent" }).threads : undefined;
      return { projects: projects.list(), threads: shown?.map((thread) => deps.threads.view(thread)) };
    },
    "project/showMore": ({ project }) => ({ project: projects.showMore(projectOf(project)) }),
    "thread/ensureVisible": ({ thread }) => {
      const record = deps.threads.resolve(thread);
      return { project: projects.ensureVisible(record), thread: deps.threads.view(record) };
    },
  };
}
