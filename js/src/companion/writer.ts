/** Writes, runs and deletes cells for the workbench. */

import { NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";
import type { Companion, Edit } from "../bridge";
import { codeCells } from "./cells";

export class Writer implements Companion {
  constructor(private panel: NotebookPanel) {}

  cells(): [string, string][] {
    return codeCells(this.panel.context.model).map(({ id, sharedModel }) => {
      const source = sharedModel.getSource();
      return [id, source.includes("%think") ? source : ""];
    });
  }

  async apply(edits: Edit[]): Promise<void> {
    const { content: notebook, context } = this.panel;
    const shared = context.model.sharedModel;
    for (const { cell, was, after } of edits) {
      const found = shared.cells[this.indexOf(after ?? cell)];
      if (!found || (was !== null && found.getSource() !== was)) {
        throw new Error("The cell for this has just changed, so nothing was written. Try again.");
      }
    }
    const clickedIn = notebook.activeCell?.model.id ?? "";
    this.asOneUndo(() => {
      for (const { cell: id, source, after } of edits) {
        if (source === null) shared.deleteCell(this.indexOf(id));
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
    const running = NotebookActions.runCells(notebook, cells, context.sessionContext);
    this.activateBelow([clickedIn, ...written.map((edit) => edit.cell)]);
    await running;
  }

  goOn(): void {
    const { content: notebook, sessionContext } = this.panel;
    notebook.activeCell?.node.focus({ preventScroll: true });
    void NotebookActions.runAndAdvance(notebook, sessionContext);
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

  /** Makes the next cell the active one, as Shift+Enter would, but leaves the focus and the view. */
  private activateBelow(ids: string[]): void {
    const notebook = this.panel.content;
    const focused = document.activeElement as HTMLElement | null;
    const next = Math.max(...ids.map((id) => this.indexOf(id))) + 1;
    if (next === notebook.widgets.length) this.insert(next, "");
    if (this.panel.node.contains(focused)) notebook.mode = "command";
    notebook.activeCellIndex = next;
    notebook.deselectAll();
  }
}
