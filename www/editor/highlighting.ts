/** Syntax highlighting. Each notation supplies its rules as data; see `src/syntax/highlight.rs`. */
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

/** The CodeMirror tag of each token class. */
const TAG_NAMES = {
  plain: null,
  comment: "comment",
  keyword: "keyword",
  label: "labelName",
  string: "string",
  type: "typeName",
} as const;

export interface Grammar {
  name: string;
  commentPrefix: string;
  rules: { class: keyof typeof TAG_NAMES; pattern: string; ignoresCase: boolean }[];
}

const WORD = /^[\w.]+/;

export function createLanguage(grammar: Grammar): Extension {
  const rules = grammar.rules.map((rule) => ({
    regex: new RegExp(`^(?:${rule.pattern})`, rule.ignoresCase ? "i" : ""),
    tagName: TAG_NAMES[rule.class],
  }));
  return StreamLanguage.define({
    languageData: { commentTokens: { line: grammar.commentPrefix } },
    token(stream) {
      const rule = rules.find(({ regex }) => stream.match(regex));
      if (!rule && !stream.match(WORD)) stream.next();
      return rule?.tagName ?? null;
    },
  });
}

export const tokenStyles = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.keyword, class: "token-keyword" },
    { tag: tags.labelName, class: "token-label" },
    { tag: tags.comment, class: "token-comment" },
    { tag: [tags.string, tags.typeName], class: "token-quiet" },
  ]),
);
