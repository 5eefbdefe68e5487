/** Highlights the occurrences of a name, and reports the name under the pointer. */
import { RangeSetBuilder, StateEffect, StateField, type Extension } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

const NAME_PATTERN = /[%@$]?(?:"[^"]*"|[\p{L}\p{N}_][\p{L}\p{N}_.$']*|\.[\p{L}\p{N}_.$]+)/gu;
const HIGHLIGHT_DECORATION = Decoration.mark({ class: "is-focused" });

/** A name, and the line range of the function that is its scope. */
export interface HighlightedName {
  name: string;
  firstLine: number;
  lastLine: number;
}

export const setHighlightedName = StateEffect.define<HighlightedName | null>();

const highlightedNameField = StateField.define<HighlightedName | null>({
  create: () => null,
  update: (value, { effects }) => {
    const effect = effects.find((candidate) => candidate.is(setHighlightedName));
    return effect ? effect.value : value;
  },
});

/** In the listing of a HotSpot dump, the value `v7` is written `R7`. */
function normalizeName(view: EditorView, name: string): string {
  return view.state.readOnly ? name.replace(/^R(?=\d+$)/, "v") : name;
}

const highlightDecorations = EditorView.decorations.of((view) => {
  const builder = new RangeSetBuilder<Decoration>();
  const highlightedName = view.state.field(highlightedNameField);
  for (const { from, to } of highlightedName ? view.visibleRanges : []) {
    for (const { 0: name, index } of view.state.sliceDoc(from, to).matchAll(NAME_PATTERN)) {
      if (normalizeName(view, name) !== highlightedName?.name) continue;
      const line = view.state.doc.lineAt(from + index).number;
      if (highlightedName.firstLine <= line && line <= highlightedName.lastLine) {
        builder.add(from + index, from + index + name.length, HIGHLIGHT_DECORATION);
      }
    }
  }
  return builder.finish();
});

/** Returns the name at the pointer, or an empty string, and its line number. */
function findNameAtPointer(view: EditorView, { clientX: x, clientY: y }: MouseEvent): [string, number] {
  const position = view.posAtCoords({ x, y }, false);
  const line = view.state.doc.lineAt(position);
  const positionX = view.coordsAtPos(position)?.left ?? x;
  // The nearest position may be far away, at the end of a short line.
  if (Math.abs(positionX - x) > view.defaultCharacterWidth) return ["", line.number];
  const column = position - line.from - (x < positionX ? 1 : 0);
  for (const { 0: name, index } of line.text.matchAll(NAME_PATTERN)) {
    if (column < index) break;
    if (column < index + name.length) return [normalizeName(view, name), line.number];
  }
  return ["", line.number];
}

/** Calls `onHover` on each mouse move. `name` is empty if the pointer is not over a name. */
export function createNameExtension(onHover: (name: string, line: number) => void): Extension {
  const handlers = EditorView.domEventObservers({
    mousemove: (event, view) => {
      onHover(...findNameAtPointer(view, event));
    },
  });
  return [highlightedNameField, highlightDecorations, handlers];
}
