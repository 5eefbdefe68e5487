/** Breakpoints, folds and programmatic edits, which `src/web` binds. */
import { isolateHistory } from "@codemirror/commands";
import { codeFolding, foldEffect, foldedRanges, unfoldEffect } from "@codemirror/language";
import { RangeSet, StateEffect, StateField, type Extension, type RangeValue } from "@codemirror/state";
import { EditorView, GutterMarker, lineNumberMarkers, lineNumbers } from "@codemirror/view";

/** The bubbling DOM event that the editor dispatches when its breakpoints or folds change. */
const MARKERS_CHANGED_EVENT = "editor-marks";

const BREAKPOINT_MARKER = new (class extends GutterMarker {
  override elementClass = "has-breakpoint";
})();

function collectRanges<T extends RangeValue>(set: RangeSet<T>): { from: number; to: number }[] {
  const ranges = [];
  const cursor = set.iter();
  while (cursor.value) {
    ranges.push({ from: cursor.from, to: cursor.to });
    cursor.next();
  }
  return ranges;
}

/** The value is the offset of the start of the line. */
const toggleBreakpoint = StateEffect.define<number>();

const breakpointField = StateField.define<RangeSet<GutterMarker>>({
  create: () => RangeSet.empty as RangeSet<GutterMarker>,
  update(previous, { changes, effects, newDoc, docChanged }) {
    const toggledOffsets = effects.filter((effect) => effect.is(toggleBreakpoint)).map(({ value }) => value);
    if (!docChanged && toggledOffsets.length === 0) return previous;
    const offsets = collectRanges(previous).map(({ from }) => changes.mapPos(from, 1));
    const starts = new Set(offsets.map((offset) => newDoc.lineAt(offset).from));
    for (const start of toggledOffsets) if (!starts.delete(start)) starts.add(start);
    return RangeSet.of([...starts].map((start) => BREAKPOINT_MARKER.range(start)), true);
  },
  provide: (field) => lineNumberMarkers.from(field),
});

export const debuggingExtension: Extension = [
  lineNumbers({
    domEventHandlers: {
      mousedown(view, line) {
        view.dispatch({ effects: toggleBreakpoint.of(line.from) });
        return true;
      },
    },
  }),
  breakpointField,
  codeFolding(),
  EditorView.updateListener.of(({ view, state, startState, docChanged }) => {
    const breakpoints = state.field(breakpointField);
    const folds = foldedRanges(state);
    const mayHaveMoved = docChanged && (breakpoints.size > 0 || folds.size > 0);
    const hasChanged = breakpoints !== startState.field(breakpointField) || folds !== foldedRanges(startState);
    if (mayHaveMoved || hasChanged) {
      view.dom.dispatchEvent(new Event(MARKERS_CHANGED_EVENT, { bubbles: true }));
    }
  }),
];

export class DebugExtension {
  constructor(private readonly view: EditorView) {}

  breakpoints(): Uint32Array {
    const { state } = this.view;
    const ranges = collectRanges(state.field(breakpointField));
    return Uint32Array.from(ranges, ({ from }) => state.doc.lineAt(from).number);
  }

  toggleBreakpoints(lines: Uint32Array): void {
    const { doc } = this.view.state;
    this.view.dispatch({ effects: Array.from(lines, (line) => toggleBreakpoint.of(doc.line(line).from)) });
  }

  /** Returns the first and last line number of each fold, as consecutive pairs. */
  folds(): Uint32Array {
    const { state } = this.view;
    const offsets = collectRanges(foldedRanges(state)).flatMap(({ from, to }) => [from, to]);
    return Uint32Array.from(offsets, (offset) => state.doc.lineAt(offset).number);
  }

  /** Replaces the folds. `lines` has the format that `folds` returns. */
  setFolds(lines: Uint32Array): void {
    const { state } = this.view;
    const effects = collectRanges(foldedRanges(state)).map((fold) => unfoldEffect.of(fold));
    const offsets = Array.from(lines, (line) => state.doc.line(Math.min(line, state.doc.lines)).to);
    for (let index = 0; index < offsets.length; index += 2) {
      const [from = 0, to = 0] = offsets.slice(index, index + 2);
      if (from < to) effects.push(foldEffect.of({ from, to }));
    }
    this.view.dispatch({ effects });
  }

  /** Removes any fold that contains `position`. */
  unfoldAt(position: number): void {
    const effects: StateEffect<unknown>[] = [];
    foldedRanges(this.view.state).between(position, position, (from, to) => {
      if (from < position) effects.push(unfoldEffect.of({ from, to }));
    });
    if (effects.length > 0) this.view.dispatch({ effects });
  }

  /** Replaces `count` lines from `line` with `text`, or deletes them if it is empty, in one undo step. */
  replaceLines(line: number, count: number, text: string): void {
    const { doc } = this.view.state;
    const getLineStart = (number: number) => (number <= doc.lines ? doc.line(number).from : doc.length);
    // The cursor selects the current function, so it is moved first, where an undo restores it.
    this.view.dispatch({ selection: { anchor: getLineStart(line) } });
    this.view.dispatch({
      changes: { from: getLineStart(line), to: getLineStart(line + count), insert: text && `${text}\n` },
      annotations: isolateHistory.of("full"),
    });
  }
}
