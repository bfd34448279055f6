import hljs from "highlight.js/lib/common";
import { type Paint, style } from "../render/style.ts";

const longestHighlighted = 50_000;

const scopes: [Paint, string][] = [
  [style.magenta, "keyword doctag selector-tag template-tag"],
  [style.green, "string regexp addition"],
  [style.yellow, "number literal symbol bullet"],
  [style.blue, "title section name selector-class selector-id"],
  [style.cyan, "type built_in attr attribute variable"],
  [style.dim, "comment quote meta"],
  [style.red, "deletion"],
];
const paints = new Map(scopes.flatMap(([paint, names]) => names.split(" ").map((name) => [name, paint] as const)));
const entities: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** Colours code in a language that it knows. highlight.js speaks only HTML: spans, and text with five entities. */
export function highlight(code: string, language: string): string {
  if (code.length > longestHighlighted || !hljs.getLanguage(language)) return code;
  const open: (Paint | undefined)[] = [];
  const html = hljs.highlight(code, { language, ignoreIllegals: true }).value;
  return html.replace(/<span class="(?:hljs-)?([\w-]*)[^>]*>|<\/span>|[^<]+/g, (token, scope?: string) => {
    if (scope !== undefined) open.push(paints.get(scope));
    else if (token === "</span>") open.pop();
    else return (open.at(-1) ?? String)(token.replace(/&[#\w]+;/g, (entity) => entities[entity] ?? entity));
    return "";
  });
}
