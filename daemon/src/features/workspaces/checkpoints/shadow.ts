import { join, relative } from "node:path";
import { hasCode } from "@agentd/protocol";
import type { Env } from "../../../base/env.ts";
import { asAbsent, mkdir, readFile, rename, rm, stat, writeFile } from "../../../base/user-files.ts";
import { gitPath, isWithin, usersGit } from "./checkout.ts";
import { Plumbing, type RawPath, shownPath } from "./plumbing.ts";
import { among, type Bounds, type Scan, type Skipped, scan, stage, trackedIn, unstage } from "./working-files.ts";

/** What a checkpoint knows beside its tree. It is the message of its commit. */
export interface Manifest {
  ignored: RawPath[];
  skipped: Skipped[];
  /** The permissions of files that only their owner may read, which git does not keep. */
  private: [RawPath, number][];
}

/** What a shadow remembers from one use to the next. All of it can be worked out again. */
export interface Memory {
  isOpen?: boolean;
  /** Since the last checkpoint, which a fresh start can make the first again. */
  hadLongTry?: boolean;
  head?: { commit: string; tree: string; manifest: Manifest };
  /** The user's files that decide what is tracked and ignored, and how they were when last read. */
  rules?: { index: string; exclude: string; stamp?: string; forced: RawPath[] };
  results: Map<string, unknown>;
  /** What has been stored since it was last measured. */
  addedBytes: number;
}

export interface Place {
  root: string;
  folder: string;
  /** agentd's own folders, which may lie inside the checkout. */
  ownFolders: string[];
}

const config = `[core]\n\tcompression = 1\n\tlogAllRefUpdates = false\n\thooksPath = /dev/null\n[index]\n\tversion = 4\n[pack]\n\twindow = 0\n\tthreads = 1\n`;
/** Files are kept byte for byte, and none of the user's filters runs. */
const attributes = "* -text -ident -filter -working-tree-encoding\n";
const identity = { GIT_AUTHOR_NAME: "agentd", GIT_COMMITTER_NAME: "agentd", EMAIL: "agentd@localhost" };
const inherited = "^core\\.(filemode|symlinks|ignorecase|precomposeunicode|excludesfile)$";
const mostScans = 6;
const mostPrivateFiles = 1000;
const mostResults = 2000;

/** A git repository of agentd's own whose working tree is the user's checkout. Its commits are the checkpoints. */
export class Shadow {
  /** For its objects alone, which outlast the checkout. */
  readonly git: Plumbing;
  readonly working: Plumbing;
  readonly users: Plumbing;
  readonly root: string;
  /** For files that last only as long as this use. */
  readonly scratch: string;

  constructor(
    private readonly place: Place,
    private readonly memory: Memory,
    readonly bounds: Bounds,
    env: Env,
    signal: AbortSignal,
  ) {
    const { root, folder } = place;
    const { PATH = "", HOME = "", XDG_CONFIG_HOME = "" } = env;
    const isolated = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_OPTIONAL_LOCKS: "0" };
    this.git = new Plumbing(folder, { PATH, HOME, XDG_CONFIG_HOME, ...isolated, ...identity, GIT_DIR: folder }, signal);
    this.working = this.git.with({ cwd: root, env: { GIT_WORK_TREE: root } });
    this.users = usersGit(root, env, signal);
    this.root = root;
    this.scratch = join(folder, "scratch");
  }

  /** Makes the repository, or clears away what a git that was killed has left in it. */
  async open(): Promise<void> {
    if (this.memory.isOpen) return;
    const { folder } = this.place;
    const litter = ["scratch", "index.lock", "config.lock", "packed-refs.lock"];
    await Promise.all(litter.map((name) => rm(join(folder, name), { recursive: true, force: true })));
    for (const name of ["objects", "refs", "info", "scratch"]) {
      await mkdir(join(folder, name), { recursive: true, mode: 0o700 });
    }
    if (!(await stampOf(join(folder, "HEAD")))) {
      await this.write("config", config);
      await this.write("info/attributes", attributes);
      await this.write("HEAD", "ref: refs/heads/unborn\n");
    }
    this.memory.isOpen = true;
  }

  /** Records the working files, and returns the checkpoint. */
  async record(): Promise<string> {
    try {
      return await this.commitWorkingFiles();
    } catch (error) {
      if (!hasCode(error, "GIT_FAILED")) throw error;
      // A file changed as it was read, or the index is damaged. Neither outlasts a fresh start.
      await this.startAfresh();
      return this.commitWorkingFiles();
    }
  }

  async manifestOf(commit: string): Promise<Manifest> {
    if (commit === this.memory.head?.commit) return this.memory.head.manifest;
    const text = await this.git.line(["cat-file", "commit", commit]);
    return JSON.parse(text.slice(text.indexOf("\n\n")));
  }

  /** For a result that follows from object ids alone. */
  async remember<T>(key: string, work: () => Promise<T>): Promise<T> {
    const { results } = this.memory;
    if (results.size > mostResults) results.clear();
    if (!results.has(key)) results.set(key, await work());
    return results.get(key) as T;
  }

  /** Removes every object that none of these needs. */
  async keepOnly(objects: string[]): Promise<void> {
    this.memory.results.clear();
    // The latest one and the index may hold what only a deleted thread wrote.
    const latest = await readFile(join(this.place.folder, "HEAD"), "utf8");
    if (!objects.includes(latest.trim())) await this.startAfresh();
    await this.write("packed-refs", objects.map((id) => `${id} refs/kept/${id}\n`).join(""));
    await this.git.bytes(["repack", "-a", "-d", "-q", "-n"]);
    await this.git.bytes(["prune", "--expire=now"]);
  }

  /** Its size on disk. */
  async measure(): Promise<number> {
    this.memory.addedBytes = 0;
    const sizes = (await this.git.line(["count-objects", "-v"])).matchAll(/^size\S*: (\d+)$/gm);
    return [...sizes].reduce((sum, [, kibibytes]) => sum + Number(kibibytes) * 1024, 0);
  }

  private async startAfresh(): Promise<void> {
    await Promise.all(["index", "HEAD"].map((name) => rm(join(this.place.folder, name), { force: true })));
    Object.assign(this.memory, { isOpen: false, rules: undefined, head: undefined });
    await this.open();
  }

  private async commitWorkingFiles(): Promise<string> {
    const { head } = this.memory;
    const earlier = head?.manifest ?? (await this.manifestOf("HEAD").catch(() => undefined));
    const { manifest, hasChanged } = await this.updateIndex(new Map(earlier?.private));
    const message = JSON.stringify(manifest);
    const tree = head && !hasChanged ? head.tree : await this.git.line(["write-tree"]);
    if (tree === head?.tree && message === JSON.stringify(head.manifest)) return head.commit;
    const commit = await this.git.line(["commit-tree", tree], Buffer.from(message));
    await this.write("HEAD", `${commit}\n`);
    this.memory.head = { commit, tree, manifest };
    this.memory.hadLongTry = false;
    return commit;
  }

  /** One scan does as a rule. Another follows where that one has changed what git looks at. */
  private async updateIndex(modes: Map<RawPath, number>): Promise<{ manifest: Manifest; hasChanged: boolean }> {
    let hasChanged = false;
    let mustReadRules = await this.haveRulesChanged();
    for (let scans = 1; ; scans++) {
      const found = await scan(this.working, "--ignored=matching");
      mustReadRules ||= [...found.changed, ...found.deleted].some((path) => /(^|\/)\.gitignore$/.test(path));
      const hidden = await this.hiddenFiles(found, mustReadRules);
      const changed = [...found.changed, ...hidden];
      const { files, skipped, bytes } = await stage(this.working, { ...found, changed }, this.bounds);
      const dropped = mustReadRules ? await this.dropIgnored() : [];

      this.memory.addedBytes += bytes;
      hasChanged ||= found.isAhead || files.size + found.deleted.length + dropped.length > 0;
      for (const path of [...found.deleted, ...files.keys()]) modes.delete(path);
      for (const [path, { mode }] of files) if ((mode & 0o077) === 0) modes.set(path, mode & 0o700);
      mustReadRules = false;
      if (scans < mostScans && (dropped.length > 0 || hidden.some((path) => files.has(path)))) continue;

      skipped.push(...found.repositories.map((path): Skipped => ({ path, reason: "repository" })));
      skipped.sort((a, b) => (a.path < b.path ? -1 : 1));
      return {
        hasChanged,
        manifest: { ignored: found.ignored, skipped, private: [...modes].slice(0, mostPrivateFiles) },
      };
    }
  }

  /** What the user's git tracks and this one does not see by itself: ignored files, and those of submodules. */
  private async hiddenFiles({ ignored, repositories }: Scan, mustReadRules: boolean): Promise<RawPath[]> {
    const { rules } = this.memory;
    if (rules && mustReadRules) rules.forced = await ignoredInIndex(this.users);
    let hidden = rules?.forced.length ? rules.forced.filter(among(ignored)) : [];
    for (const folder of repositories) {
      const cwd = join(this.root, shownPath(folder));
      const pointer = await readFile(join(cwd, ".git"), "utf8").catch(() => "");
      if (!/\/modules\//.test(pointer)) continue;
      // Once the index has a file from there, git takes it for an ordinary folder.
      const files = await trackedIn(this.users.with({ cwd })).catch(() => []);
      hidden = hidden.concat(files.map((path) => folder + path));
    }
    return hidden;
  }

  private async dropIgnored(): Promise<RawPath[]> {
    const forced = new Set(this.memory.rules?.forced);
    const dropped = (await ignoredInIndex(this.working)).filter((path) => !forced.has(path));
    await unstage(this.working, dropped);
    return dropped;
  }

  /** Copies the user's settings and rules, unless their index and exclude file are as they were. */
  private async haveRulesChanged(): Promise<boolean> {
    this.memory.rules ??= {
      index: await gitPath(this.users, "index"),
      exclude: await gitPath(this.users, "info/exclude"),
      forced: [],
    };
    const { rules } = this.memory;
    const stamp = (await Promise.all([rules.index, rules.exclude].map(stampOf))).join();
    if (stamp === rules.stamp) return false;

    const settings = await this.users.fields(["config", "-z", "--get-regexp", inherited]).catch(() => []);
    const lines = settings.map((setting) => {
      const [name, value = "true"] = shownPath(setting).slice("core.".length).split("\n");
      return `\t${name} = ${JSON.stringify(value)}\n`;
    });
    await this.write("config", `${config}[core]\n${lines.join("")}`);
    const own = this.place.ownFolders
      .filter((folder) => isWithin(folder, this.root))
      .map((folder) => `\n/${relative(this.root, folder).replace(/[\\*?[]/g, "\\$&")}/`);
    await this.write("info/exclude", (await readFile(rules.exclude, "utf8").catch(() => "")) + own.join(""));
    rules.stamp = stamp;
    return true;
  }

  private async write(name: string, content: string): Promise<void> {
    const path = join(this.place.folder, name);
    await writeFile(`${path}.new`, content);
    await rename(`${path}.new`, path);
  }
}

function ignoredInIndex(git: Plumbing): Promise<RawPath[]> {
  return git.fields(["ls-files", "--cached", "--ignored", "--exclude-standard", "-z"]);
}

async function stampOf(path: string): Promise<string | undefined> {
  const file = await stat(path).catch(asAbsent);
  return file && `${file.ino} ${file.size} ${file.mtimeMs}`;
}
