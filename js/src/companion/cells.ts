/** Finding a notebook's code cells, and our outputs in them. */

import type { ICodeCellModel } from "@jupyterlab/cells";
import type { INotebookModel } from "@jupyterlab/notebook";

export const STEPS = "application/vnd.st-notebook.steps+json";
export const WIDGET = "application/vnd.jupyter.widget-view+json";

// biome-ignore lint/suspicious/noExplicitAny: JSON that we only pass on
export type Data = Record<string, any>;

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

/**
 * Replaces a cell's last output that fits, or with no new data removes it.
 *
 * JupyterLab's own model passes a removal on to the document only for a first output. And in a
 * shared document the other browsers move a replaced one to the end, so there all are set anew.
 */
export function changeOutput(
  cell: ICodeCellModel,
  isShared: boolean,
  fits: (data: Data) => boolean,
  change?: (data: Data) => Data,
): void {
  const outputs = cell.sharedModel.getOutputs();
  const at = outputs.findLastIndex(({ data }) => data !== undefined && fits(data as Data));
  const old = outputs[at];
  if (!old) return;
  const changed = change && { ...old, data: change(old.data as Data) };
  if (isShared)
    cell.sharedModel.setOutputs(outputs.toSpliced(at, 1, ...(changed ? [changed] : [])));
  else if (changed) cell.outputs.set(at, changed);
  else cell.sharedModel.updateOutputs(at, at + 1, []);
}

export function hasFigure(cell: ICodeCellModel): boolean {
  const at = outputOf(cell, STEPS);
  return at >= 0 && String(cell.outputs.get(at).data["text/html"]).includes("stn-out");
}
