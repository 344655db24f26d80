/** Writes, runs and deletes cells for the workbench. */

import type { ISharedCell } from "@jupyter/ydoc";
import { NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";
import type { Companion, Edit } from "../bridge";
import { codeCells } from "./cells";

export class Writer implements Companion {
  private written: string[] = []; // Shift+Enter goes on below these, until the person moves
  private draft = { id: "", source: "" }; // the cell that a writing button last began

  constructor(
    private panel: NotebookPanel,
    readonly setDocked: (docked: boolean) => void,
    private afterRunningAll: () => void,
  ) {
    panel.content.activeCellChanged.connect(() => {
      this.written = [];
    });
  }

  cells(): [string, string][] {
    return codeCells(this.panel.context.model).map(({ id, sharedModel }) => {
      const source = sharedModel.getSource();
      return [id, /%think|picked\(/.test(source) ? source : ""];
    });
  }

  async apply(edits: Edit[]): Promise<void> {
    const { content: notebook, context } = this.panel;
    const shared = context.model.sharedModel;
    for (const { cell, was, after, before } of edits) {
      const found = shared.cells[this.indexOf(after ?? before ?? cell)];
      if (!found || (was !== null && found.getSource() !== was)) {
        throw new Error("The cell for this has just changed, so nothing was written. Try again.");
      }
    }
    const clickedIn = notebook.activeCell?.model.id ?? "";
    this.asOneUndo(() => {
      for (const { cell: id, source, after, before } of edits) {
        if (source === null) shared.deleteCell(this.indexOf(id));
        else if (before) this.insert(this.indexOf(before), source, id);
        else if (after === null) shared.cells[this.indexOf(id)]?.setSource(source);
        else this.insert(this.indexOf(after) + 1, source, id);
      }
    });
    for (const { cell, run } of edits) {
      if (!run)
        codeCells(context.model)
          .find(({ id }) => id === cell)
          ?.clearExecution();
    }
    const written = edits.filter((edit) => edit.run && edit.source !== null);
    const cells = notebook.widgets.filter(({ model }) => written.some((e) => e.cell === model.id));
    if (!cells.length) return;
    const focused = document.activeElement as HTMLElement | null;
    const running = NotebookActions.runCells(notebook, cells, context.sessionContext);
    focused?.focus({ preventScroll: true });
    this.written = [clickedIn, ...written.map((edit) => edit.cell)];
    await running;
  }

  goOn(): void {
    const { content: notebook, sessionContext } = this.panel;
    // Not the cell that shows the workbench: to run it again might start a second agent.
    const shownIn = notebook.widgets.findIndex(({ node }) => node.contains(document.activeElement));
    const next = Math.max(shownIn, ...this.written.map((id) => this.indexOf(id))) + 1;
    if (next > 0) {
      if (next === notebook.widgets.length) this.insert(next, "");
      this.activate(next);
    }
    notebook.activeCell?.node.focus({ preventScroll: true });
    void NotebookActions.runAndAdvance(notebook, sessionContext);
  }

  /** It goes below any other work that follows that cell, and takes an empty cell if one is there. */
  async compose(line: string, after: string): Promise<void> {
    const notebook = this.panel.content;
    const shared = this.panel.context.model.sharedModel;
    const unused = this.indexOf(this.draft.id); // left as it is, it would stop Run All
    if (shared.cells[unused]?.getSource().trim() === this.draft.source) shared.deleteCell(unused);
    const { cells } = shared;
    const isOtherWork = (cell?: ISharedCell) =>
      cell?.cell_type === "code" &&
      "execution_count" in cell &&
      cell.execution_count &&
      /^(?!.*%think)./s.test(cell.getSource());
    const loader = cells.findLastIndex((cell) =>
      cell.getSource().includes("%load_ext st_notebook"),
    );
    const last = after ? this.indexOf(after) : Math.max(loader, notebook.activeCellIndex - 1);
    let at = last < 0 ? cells.length : last + 1;
    while (isOtherWork(cells[at])) at++;
    const isFree = cells[at]?.cell_type === "code" && !cells[at]?.getSource().trim();
    this.asOneUndo(() =>
      isFree ? cells[at]?.setSource(`${line}\n`) : this.insert(at, `${line}\n`),
    );
    this.draft = { id: shared.cells[at]?.id ?? "", source: line.trim() };
    this.activate(at);
    const cell = notebook.activeCell;
    await this.scrollTo(at);
    await cell?.ready;
    notebook.mode = "edit";
    cell?.editor?.focus();
    cell?.editor?.setCursorPosition({ line: 1, column: 0 });
  }

  reveal(cell: string): void {
    const at = this.indexOf(cell);
    if (at < 0) return;
    const focused = document.activeElement as HTMLElement | null;
    const keepFocus = () =>
      !this.panel.node.contains(focused) && focused?.focus({ preventScroll: true });
    this.activate(at);
    keepFocus();
    void this.scrollTo(at).then(keepFocus);
  }

  async runAgain(): Promise<void> {
    const { content: notebook, sessionContext } = this.panel;
    await sessionContext.restartKernel();
    await sessionContext.ready;
    await NotebookActions.runCells(notebook, notebook.widgets, sessionContext);
    this.afterRunningAll();
  }

  interrupt(): void {
    void this.panel.sessionContext.session?.kernel?.interrupt();
  }

  private activate(at: number): void {
    this.panel.content.activeCellIndex = at;
    this.panel.content.deselectAll();
  }

  private async scrollTo(at: number): Promise<void> {
    await this.panel.content.scrollToItem(at, "center").catch(() => undefined); // a later one won
  }

  private indexOf(id: string): number {
    return this.panel.context.model.sharedModel.cells.findIndex((cell) => cell.id === id);
  }

  private insert(at: number, source: string, id?: string): void {
    const cell = { cell_type: "code", id, source, metadata: { trusted: true } };
    this.panel.context.model.sharedModel.insertCell(at, cell);
  }

  /** Jupyter would merge it with any other change to the cells made within half a second. */
  private asOneUndo(change: () => void): void {
    const shared = this.panel.context.model.sharedModel;
    const { undoManager } = shared as { undoManager?: { stopCapturing(): void } };
    undoManager?.stopCapturing();
    change();
    undoManager?.stopCapturing();
  }
}
