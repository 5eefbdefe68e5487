/** Shows a dump's listing: read-only, with its labels, positions and moves styled. */
import { EditorState, RangeSetBuilder, type Extension } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

const LABEL_DECORATION = Decoration.mark({ class: "token-label" });
const DIMMED_DECORATION = Decoration.mark({ class: "token-quiet" });
/** Matches a line of inserted moves, or else the position of an instruction. */
const DIMMED_PATTERN = /^ *\d+(?: {4}.*)?/;

const listingDecorations = EditorView.decorations.of(({ state, viewport }) => {
  const builder = new RangeSetBuilder<Decoration>();
  const lastNumber = state.doc.lineAt(viewport.to).number;
  for (let number = state.doc.lineAt(viewport.from).number; number <= lastNumber; number++) {
    const { from, to, text } = state.doc.line(number);
    const prefixMatch = DIMMED_PATTERN.exec(text);
    if (prefixMatch) builder.add(from, from + prefixMatch[0].length, DIMMED_DECORATION);
    else if (/^\S/.test(text)) builder.add(from, to, LABEL_DECORATION);
  }
  return builder.finish();
});

export const listingExtension: Extension = [
  EditorState.readOnly.of(true),
  EditorView.editable.of(false),
  listingDecorations,
];
