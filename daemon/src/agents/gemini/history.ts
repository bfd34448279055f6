import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { HistoryReader, Source, Transcript } from "../../history/reader.ts";
import { isObject, object, objects, parseJson, text, texts } from "../../history/reading/json.ts";
import { readJsonLines } from "../../history/reading/json-lines.ts";
import { Survey } from "../../history/reading/survey.ts";
import { readRecord } from "./history-records.ts";

const chat = /^session-.*-([^-]{8})\.jsonl?$/;

interface Project {
  cwd: string | undefined;
  /** The starts of the ids of the conversations that a person typed into, where the project has a log of those. */
  typedInto: Set<string> | undefined;
}

/** `tmp/<project>/chats/session-<time>-<start of the id>.jsonl`. */
export const history: HistoryReader = {
  home: (env) => resolve(env.GEMINI_CLI_HOME || env.HOME || homedir(), ".gemini"),

  sources(home, survey) {
    const directories = directoriesIn(home, survey);
    return survey.list(join(home, "tmp")).flatMap((slug) => {
      const folder = join(home, "tmp", slug);
      survey.watch(folder);
      const project = projectIn(folder, directories, survey);
      const chats = join(folder, "chats");
      return survey.list(chats).flatMap((name) => sourceOf(join(chats, name), project, survey) ?? []);
    });
  },

  sourceAt: (home, path, survey) =>
    sourceOf(path, projectIn(dirname(dirname(path)), directoriesIn(home, survey), survey), survey),

  changeAt(path) {
    if (/^tmp\/[^/]+\/chats\/session-[^/]+$/.test(path)) return "source";
    return /^(projects\.json|tmp\/[^/]+(\/logs\.json|\/\.project_root)?)$/.test(path) ? "store" : undefined;
  },

  read: ({ path }, transcript) =>
    path.endsWith(".json") ? readDocument(path, transcript) : readJsonLines(path, transcript, readRecord),
};

function directoriesIn(home: string, survey: Survey): Map<unknown, string> {
  const { projects } = object(parseJson(survey.read(join(home, "projects.json"))));
  return new Map(Object.entries(object(projects)).map(([cwd, slug]) => [slug, cwd]));
}

function projectIn(folder: string, directories: Map<unknown, string>, survey: Survey): Project {
  const typed = objects(parseJson(survey.read(join(folder, "logs.json"))));
  const ids = texts(typed.map(({ sessionId }) => sessionId)).map((id) => id.slice(0, 8));
  return {
    cwd: text(survey.read(join(folder, ".project_root"))?.replace(/\n$/, "")) ?? directories.get(basename(folder)),
    typedInto: ids.length > 0 ? new Set(ids) : undefined,
  };
}

/** A headless run's chat looks like any other, but its prompt is missing from the log of what was typed. */
function sourceOf(path: string, { cwd, typedInto }: Project, survey: Survey): Source | undefined {
  const idPrefix = chat.exec(basename(path))?.[1];
  const file = idPrefix ? survey.file(path) : undefined;
  if (!idPrefix || !file) return undefined;
  const hidden = typedInto && !typedInto.has(idPrefix) ? true : undefined;
  return { ...file, name: path, idPrefix, facts: { cwd, hidden } };
}

/** Older versions rewrite one JSON document: a header with all the messages in it. */
function readDocument(path: string, transcript: Transcript): boolean {
  const document = parseJson(new Survey().read(path));
  if (isObject(document)) {
    transcript.restart();
    readRecord(document, transcript);
  } else {
    transcript.skipped("it is not a JSON document of at most 32 MiB");
  }
  return true;
}
