/** A CodeMirror editor with the operations that `src/web` binds. */
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { indentUnit } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type ChangeDesc, type ChangeSet, type Extension, type StateEffect } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap } from "@codemirror/view";

import { createInsertedRowExtension, reloadInsertedRows, type InsertedRowSource } from "./inserted_rows";
import { DebugExtension, debuggingExtension } from "./debugging";
import { createLanguage, tokenStyles, type Grammar } from "./highlighting";
import { listingExtension } from "./listing";
import { createNameExtension, setHighlightedName } from "./names";

/** The greatest fraction of a row that still identifies its line. */
const MAX_ROW_FRACTION = 0.999;

interface EditorDiagnostic {
  from: number;
  to: number;
  message: string;
  help: string;
  is_note: boolean;
}

/** Replaces `from..to`, in UTF-16 code units, with `insert`. */
interface Splice {
  from: number;
  to: number;
  insert: string;
}

/** In a presentation, releases focus so that Page Up and Page Down change the step. */
function blurIfPresenting({ contentDOM }: EditorView): boolean {
  const isPresenting = contentDOM.closest("[data-present]") !== null;
  if (isPresenting) contentDOM.blur();
  return isPresenting;
}

export class Editor {
  readonly debugExtension: DebugExtension;
  private readonly view: EditorView;
  private readonly languageCompartment = new Compartment();
  private readonly extensions: Extension;
  private insertedRowSource: InsertedRowSource | null = null;
  private grammarName = "";
  /** CodeMirror scrolls in the next frame. Until then, the visible lines are about to change. */
  private hasPendingScroll = false;
  /** The edits that `takeSplice` has not yet returned. */
  private pendingChanges: ChangeDesc | null = null;
  /** The edits that `takeUnsavedSplices` has not yet returned. */
  private unsavedChanges: ChangeSet | null = null;
  /** The document, while a listing is shown in its place. */
  private savedDocument: { state: EditorState; scroll: StateEffect<unknown> } | null = null;

  /** `header` is a child of the scroll container, and overlays the top of the text. */
  constructor(
    parent: HTMLElement,
    private readonly header: HTMLElement,
    onChange: (isEdited: boolean, cursorLine: number) => void,
    onPaste: (text: string) => void,
    onHover: (name: string, line: number) => void,
  ) {
    this.extensions = [
      debuggingExtension,
      createInsertedRowExtension(() => this.insertedRowSource),
      highlightSpecialChars(),
      history(),
      indentUnit.of("    "),
      keymap.of([
        { key: "PageDown", run: blurIfPresenting },
        { key: "PageUp", run: blurIfPresenting },
        ...defaultKeymap,
        ...historyKeymap,
        indentWithTab,
        // Releases focus, so that Tab moves to the next control and the arrow keys control playback.
        { key: "Escape", run: (view) => (view.contentDOM.blur(), true) },
      ]),
      tokenStyles,
      createNameExtension(onHover),
      this.languageCompartment.of([]),
      EditorView.contentAttributes.of({ "aria-label": "Program" }),
      EditorView.scrollMargins.of(() => ({ top: header.offsetHeight })),
      // The page opens a dropped file, which must not also be pasted into the text.
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
      EditorView.updateListener.of(({ state, changes, docChanged, selectionSet, heightChanged }) => {
        // A font size change or an inserted row moves the lines, so the chart must be redrawn as after a scroll.
        if (heightChanged && !docChanged) header.parentElement?.dispatchEvent(new Event("scroll"));
        if (docChanged) this.pendingChanges = this.pendingChanges?.composeDesc(changes.desc) ?? changes.desc;
        if (docChanged) this.unsavedChanges = this.unsavedChanges?.compose(changes) ?? changes;
        if (docChanged || selectionSet) {
          onChange(docChanged, state.doc.lineAt(state.selection.main.head).number);
        }
      }),
      EditorView.updateListener.of(({ changes, transactions }) => {
        if (!transactions.some((transaction) => transaction.isUserEvent("input"))) return;
        changes.iterChanges((_oldFrom, _oldTo, _from, _to, inserted) => {
          // A line break alone spans two lines.
          if (inserted.lines > 2) onPaste(inserted.toString());
        });
      }),
    ];
    this.view = new EditorView({ parent, extensions: this.extensions });
    this.debugExtension = new DebugExtension(this.view);
  }

  private get documentState(): EditorState {
    return this.savedDocument?.state ?? this.view.state;
  }

  text(): string {
    return this.documentState.doc.toString();
  }

  line(number: number): string {
    const { doc } = this.view.state;
    return number >= 1 && number <= doc.lines ? doc.line(number).text : "";
  }

  length(): number {
    return this.documentState.doc.length;
  }

  /** Does not count an empty last line. */
  lineCount(): number {
    const { doc } = this.documentState;
    return doc.line(doc.lines).length > 0 ? doc.lines : doc.lines - 1;
  }

  /** Returns the edits since the last call. Each applies to the result of the previous one. */
  takeUnsavedSplices(): Splice[] {
    const splices: Splice[] = [];
    this.unsavedChanges?.iterChanges((oldFrom, oldTo, from, _to, inserted) => {
      splices.push({ from, to: from + oldTo - oldFrom, insert: inserted.toString() });
    });
    this.unsavedChanges = null;
    return splices;
  }

  /** Merges the edits since the last call. The splice spans whole lines, so it splits no surrogate pair. */
  takeSplice(): Splice | null {
    const { pendingChanges } = this;
    if (!pendingChanges) return null;
    this.pendingChanges = null;
    let [first, last] = [pendingChanges.newLength, 0];
    pendingChanges.iterChangedRanges((_from, _to, from, to) => {
      [first, last] = [Math.min(first, from), Math.max(last, to)];
    });
    const { doc } = this.documentState;
    const [from, end] = [doc.lineAt(first).from, doc.lineAt(Math.max(first, last)).to];
    return { from, to: end + pendingChanges.length - pendingChanges.newLength, insert: doc.sliceString(from, end) };
  }

  /** Replaces the document and clears the undo history. */
  open(text: string): void {
    this.grammarName = "";
    this.pendingChanges = null;
    this.unsavedChanges = null;
    this.view.setState(EditorState.create({ doc: text, extensions: this.extensions }));
    this.scrollTo(1);
  }

  /** Shows `text` read-only. `text`, `length` and `takeSplice` still refer to the document. */
  showListing(text: string): void {
    this.savedDocument ??= { state: this.view.state, scroll: this.captureScroll() };
    this.view.setState(EditorState.create({ doc: text, extensions: [listingExtension, this.extensions] }));
    this.scrollTo(1);
  }

  closeListing(): void {
    if (!this.savedDocument) return;
    const { state, scroll } = this.savedDocument;
    this.savedDocument = null;
    this.view.setState(state);
    this.view.dispatch({ effects: scroll });
  }

  /** Returns an effect that scrolls the line that is now at the top back to the top. */
  private captureScroll(): StateEffect<unknown> {
    const { doc } = this.view.state;
    const line = doc.line(Math.max(1, Math.min(Math.round(this.topRow()) + 1, doc.lines)));
    return EditorView.scrollIntoView(line.from, { y: "start", yMargin: line.number === 1 ? this.rowHeight() : 0 });
  }

  setGrammar(grammar: Grammar): void {
    if (grammar.name === this.grammarName) return;
    this.grammarName = grammar.name;
    this.view.dispatch({ effects: this.languageCompartment.reconfigure(createLanguage(grammar)) });
  }

  showDiagnostics(editorDiagnostics: EditorDiagnostic[]): void {
    const diagnostics = editorDiagnostics.map(({ from, to, message, help, is_note }) => ({
      from,
      to,
      message: help ? `${message}\n${help}` : message,
      severity: is_note ? ("info" as const) : ("error" as const),
    }));
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  /** Highlights `name` from `firstLine` to `lastLine`. An empty `name` clears the highlight. */
  highlightName(name: string, firstLine: number, lastLine: number): void {
    this.view.dispatch({ effects: setHighlightedName.of(name ? { name, firstLine, lastLine } : null) });
  }

  rowHeight(): number {
    return parseFloat(getComputedStyle(this.view.contentDOM).lineHeight);
  }

  setInsertedRowSource(listRows: InsertedRowSource["listRows"], onPointer: InsertedRowSource["onPointer"]): void {
    this.insertedRowSource = { listRows, onPointer };
    this.view.dispatch({ effects: reloadInsertedRows.of(null) });
  }

  /** The fractional row below the header. */
  topRow(): number {
    const { row, offset } = this.locateTop();
    return row + Math.min(offset, MAX_ROW_FRACTION);
  }

  /** How far the inserted rows below the line at `topRow` are scrolled out too, in lines. */
  insertedRowScrollOffset(): number {
    return Math.max(this.locateTop().offset - MAX_ROW_FRACTION, 0);
  }

  /** The width of the line numbers, in pixels. */
  gutterWidth(): number {
    return this.view.contentDOM.getBoundingClientRect().left - this.view.dom.getBoundingClientRect().left;
  }

  /** CodeMirror scales very tall documents, so `scrollTop` is unusable. `offset` is in lines. */
  private locateTop(): { row: number; offset: number } {
    const height = this.header.getBoundingClientRect().bottom - this.view.documentTop;
    const block = this.view.lineBlockAtHeight(height);
    return { row: this.view.state.doc.lineAt(block.from).number - 1, offset: (height - block.top) / this.rowHeight() };
  }

  /** Scrolls `line` to the center of the viewport, unless it is already visible. */
  revealLine(line: number): void {
    const scroller = this.header.parentElement ?? this.header;
    const visibleRowCount = (scroller.clientHeight - this.header.offsetHeight) / this.rowHeight();
    const { doc } = this.view.state;
    const { from } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    this.debugExtension.unfoldAt(from);
    const top = this.view.documentTop + this.view.lineBlockAt(from).top;
    const row = (top - this.header.getBoundingClientRect().bottom) / this.rowHeight();
    if (this.hasPendingScroll || row < 0 || row + 1 > visibleRowCount) this.scrollIntoView(line, "center", 0);
  }

  /** Scrolls `line` to the top of the viewport. */
  scrollTo(line: number): void {
    // Line 1 may have inserted rows above it.
    if (line <= 1) this.header.parentElement?.scrollTo({ top: 0 });
    else this.scrollIntoView(line, "start", this.rowHeight());
  }

  setCursor(position: number): void {
    const anchor = Math.min(position, this.view.state.doc.length);
    this.view.dispatch({ selection: { anchor }, scrollIntoView: true });
    this.view.focus();
  }

  private scrollIntoView(line: number, y: "center" | "start", yMargin: number): void {
    const { doc } = this.view.state;
    const { from } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    this.view.dispatch({ effects: EditorView.scrollIntoView(from, { y, yMargin }) });
    this.hasPendingScroll = true;
    requestAnimationFrame(() => (this.hasPendingScroll = false));
  }
}
