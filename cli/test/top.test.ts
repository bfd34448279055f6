import { expect, test } from "vitest";
import { newThreadForm } from "../src/top/forms.ts";

test("the form for a new thread tells deep directories apart", () => {
  const deep = "/srv/work/a-company/its-long-list-of-projects";
  const form = newThreadForm({ cwd: "/" }, [], [`${deep}/api`, `${deep}/web`, "/srv/site"]);
  const labels = [1, 2, 3].map(() => {
    const label = form.label();
    form.keys.get("shift-tab")();
    return label;
  });
  expect(labels).toEqual(["new thread in …/api", "new thread in …/web", "new thread in /srv/site"]);
});
