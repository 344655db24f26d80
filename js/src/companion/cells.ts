/** Finding a notebook's code cells, and our outputs in them. */

import type { ICodeCellModel } from "@jupyterlab/cells";
import type { INotebookModel } from "@jupyterlab/notebook";

export const STEPS = "application/vnd.st-notebook.steps+json";
export const WIDGET = "application/vnd.jupyter.widget-view+json";

export function codeCells(model: INotebookModel): ICodeCellModel[] {
  return [...model.cells].filter((cell): cell is ICodeCellModel => cell.type === "code");
}

export function codeCell(model: INotebookModel, id: string): ICodeCellModel | undefined {
  for (const cell of model.cells)
    if (cell.id === id && cell.type === "code") return cell as ICodeCellModel;
}

/** The position of a cell's last output of this type, or -1. */
export function outputOf(cell: ICodeCellModel, type: string): number {
  let at = cell.outputs.length - 1;
  while (at >= 0 && !(type in cell.outputs.get(at).data)) at--;
  return at;
}

/** Changes whole lines, and only those, so that the cursor and any other editing are left alone. */
export function rewrite(cell: ICodeCellModel, lines: [was: string, becomes: string][]): void {
  const becomes = new Map(lines);
  let start = 0;
  for (const line of cell.sharedModel.getSource().split("\n")) {
    const text = becomes.get(line) ?? line;
    if (text !== line) cell.sharedModel.updateSource(start, start + line.length, text);
    start += text.length + 1;
  }
}

/** Changes part of the output that carries a cell's steps. */
export function amend(cell: ICodeCellModel, data: object): void {
  const at = outputOf(cell, STEPS);
  if (at < 0) return;
  const output = cell.outputs.get(at).toJSON();
  cell.outputs.set(at, { ...output, data: { ...(output.data as object), ...data } });
}

export function hasFigure(cell: ICodeCellModel): boolean {
  const at = outputOf(cell, STEPS);
  return at >= 0 && String(cell.outputs.get(at).data["text/html"]).includes("stn-out");
}
