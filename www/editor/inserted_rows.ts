/** Rows of inserted code between the lines. They are not part of the document, and only visible ones exist. */
import { foldedRanges } from "@codemirror/language";
import { Facet, RangeSetBuilder, StateEffect, type EditorState, type Extension } from "@codemirror/state";
import { Decoration, EditorView, ViewPlugin, WidgetType, layer, type LayerMarker, type ViewUpdate } from "@codemirror/view";

export interface InsertedRow {
  /** The number of lines above the row. */
  gap: number;
  text: string;
  /** The estimated number of executions. A row that is not code has none. */
  frequency: number | undefined;
}

export interface InsertedRowSource {
  /** Returns the rows in the gaps from `firstGap` to `lastGap`, in order. */
  listRows: (firstGap: number, lastGap: number) => InsertedRow[];
  /** Reports the pointer over row `index` of `gap`. */
  onPointer: (gap: number, index: number, isClick: boolean) => void;
}

/** Reloads the rows after the source has changed. */
export const reloadInsertedRows = StateEffect.define();

/** The source belongs to the editor and outlives its states, so a state holds only an accessor. */
const sourceFacet = Facet.define<() => InsertedRowSource | null>();
const getSource = (state: EditorState) => state.facet(sourceFacet)[0]?.();

/** CodeMirror takes its default line height from a line of plain text, which a taller line must not be. */
const EMPTY_WIDGET = Decoration.widget({
  side: 1,
  widget: new (class extends WidgetType {
    toDOM(): HTMLElement {
      return document.createElement("span");
    }
  })(),
});

/** Holds the rows of the rendered lines, and makes each line taller by the rows below it. */
const rowPlugin = ViewPlugin.fromClass(
  class {
    rowsByGap = new Map<number, InsertedRow[]>();
    decorations = Decoration.none;

    constructor(view: EditorView) {
      this.loadRows(view);
    }

    update({ view, state, startState, transactions, docChanged, viewportChanged }: ViewUpdate): void {
      const hasNewSource = transactions.some(({ effects }) => effects.some((effect) => effect.is(reloadInsertedRows)));
      const hasNewFolds = foldedRanges(state) !== foldedRanges(startState);
      if (hasNewSource || hasNewFolds || docChanged || viewportChanged) this.loadRows(view);
    }

    loadRows({ state, viewport }: EditorView): void {
      const [first, last] = [state.doc.lineAt(viewport.from).number, state.doc.lineAt(viewport.to).number];
      const source = getSource(state);
      // The rows above line 1 are padding, whose height must not change during scrolling.
      const rows = source ? [...source.listRows(0, 0), ...source.listRows(first, last)] : [];
      this.rowsByGap = Map.groupBy(rows, (row) => row.gap);
      const builder = new RangeSetBuilder<Decoration>();
      for (const [gap, { length }] of this.rowsByGap) {
        if (gap === 0) continue;
        const { from, to } = state.doc.line(gap);
        builder.add(from, from, Decoration.line({ attributes: { style: `--code-rows:${String(length)}` } }));
        builder.add(to, to, EMPTY_WIDGET);
      }
      this.decorations = builder.finish();
    }
  },
  { decorations: (plugin) => plugin.decorations },
);

const topPadding = EditorView.contentAttributes.of((view) => ({
  style: `--leading-code-rows:${String(view.plugin(rowPlugin)?.rowsByGap.get(0)?.length ?? 0)}`,
}));

class RowMarker implements LayerMarker {
  /** `top` is the top of the line above the row or, in gap 0, of the line below that gap. */
  constructor(
    private readonly view: EditorView,
    private readonly row: InsertedRow,
    private readonly index: number,
    private readonly position: { left: number; top: number; offset: number },
  ) {}

  eq(other: RowMarker): boolean {
    return JSON.stringify([this.row, this.position]) === JSON.stringify([other.row, other.position]);
  }

  draw(): HTMLElement {
    const { view, row, index, position } = this;
    const element = document.createElement("div");
    element.className = row.gap === 0 ? "inserted-row is-leading" : "inserted-row";
    element.style.cssText = `--line-numbers:${String(position.left)}px;top:${String(position.top)}px;--index:${String(position.offset)}`;
    const text = element.appendChild(document.createElement("span"));
    text.textContent = row.text;
    element.style.setProperty("--text-length", String(row.text.length));
    if (row.frequency === undefined) return element;

    element.dataset.testid = "inserted-code";
    element.title = row.text;
    const badge = element.appendChild(document.createElement("b"));
    badge.textContent = `×${row.frequency.toLocaleString("en")}`;
    element.style.setProperty("--badge-length", String(badge.textContent.length));
    badge.classList.toggle("is-hot", row.frequency > 1);
    const reportPointer = (event: MouseEvent) => {
      event.stopPropagation();
      getSource(view.state)?.onPointer(row.gap, index, event.type === "click");
    };
    element.addEventListener("mousemove", reportPointer);
    element.addEventListener("click", reportPointer);
    return element;
  }
}

const rowLayer = layer({
  above: true,
  class: "inserted-rows",
  update: ({ geometryChanged, viewportChanged, transactions }) =>
    geometryChanged || viewportChanged || transactions.length > 0,
  markers(view) {
    const left = view.contentDOM.offsetLeft;
    const markers = [];
    for (const [gap, rows] of view.plugin(rowPlugin)?.rowsByGap ?? []) {
      const top = view.documentPadding.top + view.lineBlockAt(view.state.doc.line(Math.max(gap, 1)).from).top;
      for (const [index, row] of rows.entries()) {
        const offset = gap === 0 ? index - rows.length : index;
        markers.push(new RowMarker(view, row, index, { left, top, offset }));
      }
    }
    return markers;
  },
});

export function createInsertedRowExtension(getRowSource: () => InsertedRowSource | null): Extension {
  return [sourceFacet.of(getRowSource), rowPlugin, topPadding, rowLayer];
}
