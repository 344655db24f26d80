/**
 * What is said under a cell.
 *
 * That a cell ran under another pick is also kept as one of its outputs. So it is saved with the
 * numbers, shows with no kernel, and goes when they do.
 */

import type { ICodeCellModel } from "@jupyterlab/cells";
import type { INotebookModel, Notebook } from "@jupyterlab/notebook";
import { button, fill, h } from "../dom";
import { changeOutput, codeCells, type Data } from "./cells";

type Lasting = { data: Record<string, string>; hasRun: boolean } | null;

const isAMark = (data: Data) => String(data["text/html"]).includes('"stn-behind ');

export class Marks {
  private said = new Map<string, string>();
  private behind = new Map<string, string>(); // also while such a cell runs, with no outputs
  private notebooks = new Map<Notebook, () => unknown>(); // each with its way to run again

  constructor(private model: INotebookModel) {}

  show(notebook: Notebook, runAgain: () => unknown): void {
    this.notebooks.set(notebook, runAgain);
    notebook.disposed.connect(() => this.notebooks.delete(notebook));
  }

  forget(): void {
    this.said.clear();
    this.behind.clear();
    this.draw();
  }

  hear(said: Record<string, string>, lasting: Record<string, Lasting>, mayEdit: boolean) {
    for (const [id, text] of Object.entries(said)) this.said.set(id, text);
    for (const cell of codeCells(this.model).filter(({ id }) => id in lasting)) {
      const data = lasting[cell.id]?.data;
      const hasRun = lasting[cell.id]?.hasRun || cell.executionCount || cell.outputs.length > 0;
      this.behind.set(cell.id, (hasRun && data?.["text/plain"]) || "");
      if (!mayEdit) continue;
      changeOutput(cell, Boolean(this.model.collaborative), isAMark);
      if (data && hasRun) cell.outputs.add({ output_type: "display_data", data, metadata: {} });
    }
    this.draw();
  }

  draw(): void {
    for (const [notebook, runAgain] of this.notebooks) {
      let isFirst = true;
      for (const { model, node } of notebook.widgets) {
        const said = this.said.get(model.id);
        const behind = model.type === "code" && this.ranUnder(model as ICodeCellModel);
        const kind: string | false = said ? "own" : behind && (isFirst ? "first" : "further");
        const text = said || (behind && (isFirst ? behind : "Ran under another pick"));
        isFirst &&= kind !== "first";
        const old = node.querySelector<HTMLElement>(":scope > .stn-mark");
        if (old?.dataset.kind === kind && old?.firstChild?.textContent === text) continue;
        old?.remove();
        if (!(kind && text)) continue;
        const again = kind === "first" && button("Run again", runAgain, "");
        if (again) again.title = "Restart the kernel, and run all cells";
        const mark = h("p", { class: "stn-mark", role: "status", "data-kind": kind });
        node.append(fill(mark, h("span", {}, text), again));
      }
    }
  }

  private ranUnder(cell: ICodeCellModel): string {
    const outputs = Array.from(
      { length: cell.outputs.length },
      (_, at) => cell.outputs.get(at).data,
    );
    const saved = [outputs.findLast(isAMark)?.["text/plain"] ?? ""].flat().join("");
    return (this.behind.get(cell.id) ?? saved).trim();
  }
}
