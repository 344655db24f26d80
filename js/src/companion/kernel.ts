/**
 * One notebook's link to its kernel. `st_notebook/notebook/companion.py` is the other end.
 *
 * The kernel opens the comm, once the extension is loaded and a cell has shown it that we are here.
 * Until then we only add the page's order to executions, and only in a notebook that uses us.
 */

import type { ICellModel } from "@jupyterlab/cells";
import type { DocumentRegistry } from "@jupyterlab/docregistry";
import type { INotebookModel, Notebook } from "@jupyterlab/notebook";
import type { Kernel } from "@jupyterlab/services";
import {
  changeOutput,
  codeCell,
  codeCells,
  hasFigure,
  outputOf,
  rewrite,
  STEPS,
  WIDGET,
} from "./cells";
import { Marks } from "./marks";

const TARGET = "st_notebook";
const MOST_CHARACTERS = 2 ** 21; // to add to a message, since the server takes none over 10 MB

// biome-ignore lint/suspicious/noExplicitAny: JSON that we only pass on
type Json = any;

interface Message {
  to?: string;
  rewrite?: { cell: string; lines: [string, string][]; number: number };
  steps?: { cell: string; data: Json };
  figure?: { cell: string; data: Json };
  output?: { cell: string; data: Json; isNewer: boolean };
  dock?: Json;
  marks?: Record<string, string>;
  lasting?: Json;
  live?: { cell: string; data: Json };
  blank?: string;
}

export class Link {
  private comm?: Kernel.IComm;
  private who = Math.random().toString(36).slice(2);
  private views = 0;
  private rewritten = 0;
  private told = new Set<string>(); // cells whose steps the kernel has, or is about to get
  private sources = new Map<string, string>(); // as the kernel has them
  private marks: Marks;
  private batch?: Json; // the one view that all the cells of a Run All share
  private needsOrder = false; // until one of them is sure to find the extension loaded
  private changing = false;
  private active = "";
  private isAdvancing = false;
  /** The output that shows this kernel's workbench in the dock. */
  docked?: Json;

  constructor(
    private context: DocumentRegistry.IContext<INotebookModel>,
    private dock: { isOpen: boolean; refresh(): void },
  ) {
    const session = context.sessionContext;
    this.marks = new Marks(context.model);
    void context.ready.then(() => this.marks.draw());
    session.kernelChanged.connect(() => this.connect());
    session.statusChanged.connect((_, status) => {
      if (status.includes("restarting") || status === "dead") this.forget();
    });
    context.model.cells.changed.connect(() => this.changed());
    context.pathChanged.connect(() => this.changed());
    this.connect();
  }

  get isConnected(): boolean {
    return this.comm !== undefined && !this.comm.isDisposed;
  }

  private get isShared(): boolean {
    return Boolean(this.context.model.collaborative);
  }

  show(notebook: Notebook, runAgain: () => unknown): void {
    this.marks.show(notebook, runAgain);
    notebook.node.addEventListener("focusout", () => this.tellOfEdits());
    notebook.activeCellChanged.connect(() => this.isAdvancing || this.followActiveCell(notebook));
  }

  followActiveCell(notebook: Notebook): void {
    const above = notebook.widgets.slice(0, notebook.activeCellIndex + 1);
    this.active = above.findLast(({ model }) => model.type === "code")?.model.id ?? "";
    this.changed();
  }

  /** A cell's metadata goes with its execution. It is taken off again before anything can save it. */
  beforeRunning(cell: ICellModel): void {
    // Shift+Enter moves on to the next cell, but the person's mind is still on this one.
    this.active = cell.id;
    this.isAdvancing = true;
    setTimeout(() => {
      this.isAdvancing = false;
    });
    if (this.batch === undefined) {
      this.tellOfEdits();
      this.batch = this.isUsed() ? this.view() : null;
      this.needsOrder = true;
      queueMicrotask(() => {
        this.batch = undefined;
      });
      setTimeout(() => this.marks.draw()); // once their outputs are cleared
    }
    if (!this.batch) return;
    this.told.add(cell.id);
    const { order, ...rest } = this.batch;
    const needsCode = /%think\s+(whatif|review)|%think\b.*--code|\.export\([^)]*\bcode\b/.test(
      cell.sharedModel.getSource(),
    );
    const more = needsCode ? { order, above: this.downTo(cell) } : this.needsOrder ? { order } : {};
    cell.setMetadata(TARGET, { ...rest, ...more });
    this.needsOrder &&= !/^\s*%%?think/m.test(cell.sharedModel.getSource());
    queueMicrotask(() => cell.deleteMetadata(TARGET));
  }

  /** What a what-if runs, or a model or a record is given. By the comm it might come too late, behind the cells of a Run All. */
  private downTo(last: ICellModel): Json[] {
    const cells = [...this.context.model.cells];
    return cells.slice(0, cells.indexOf(last) + 1).flatMap((cell, at) => {
      const mayFail = Boolean(cell.getMetadata("tags")?.includes?.("raises-exception"));
      return cell.type === "code" ? [[at + 1, cell.id, cell.sharedModel.getSource(), mayFail]] : [];
    });
  }

  private isUsed(): boolean {
    const mentions = (cell: ICellModel) => /st_notebook|%think/.test(cell.sharedModel.getSource());
    return this.isConnected || codeCells(this.context.model).some(mentions);
  }

  private view(): Json {
    const order = codeCells(this.context.model).map((cell) => cell.id);
    const { who, rewritten, active } = this;
    const [path, docked] = [this.context.path, this.dock.isOpen];
    return {
      who,
      number: ++this.views,
      path,
      order,
      rewritten,
      active,
      docked,
      shared: this.isShared,
    };
  }

  private forget(): void {
    this.comm = this.docked = undefined; // a dead widget would still look alive
    this.dock.refresh();
    this.rewritten = 0;
    this.told.clear();
    this.sources.clear();
    this.marks.forget();
  }

  private connect(): void {
    const kernel = this.context.sessionContext.session?.kernel;
    this.forget();
    if (!kernel?.handleComms) return;
    kernel.registerCommTarget(TARGET, (comm) => this.listen(comm));
    void this.rejoin(kernel);
  }

  /** After a page reload, the kernel has opened its comm already. */
  private async rejoin(kernel: Kernel.IKernelConnection): Promise<void> {
    await this.context.ready;
    if (!this.isUsed()) return;
    const reply = await kernel.requestCommInfo({ target_name: TARGET }).catch(() => undefined);
    const [id] = reply?.content.status === "ok" ? Object.keys(reply.content.comms) : [];
    if (id && !kernel.hasComm(id)) this.listen(kernel.createComm(TARGET, id));
  }

  private listen(comm: Kernel.IComm): void {
    this.comm = comm;
    this.sources.clear(); // another browser may have restarted the kernel
    this.marks.forget();
    comm.onMsg = ({ content }) => this.hear(content.data as Message);
    comm.onClose = () => this.forget();
    this.send({ hello: true });
  }

  /** A move arrives as a removal and an addition, so wait for both. */
  changed(): void {
    if (this.changing) return;
    this.changing = true;
    queueMicrotask(() => {
      this.changing = false;
      this.send({});
      this.marks.draw();
    });
  }

  private edited(): ICellModel[] {
    const differs = (cell: ICellModel) =>
      this.sources.get(cell.id) !== cell.sharedModel.getSource();
    return codeCells(this.context.model).filter(differs);
  }

  /** So that the kernel can say which cells have been edited since they ran. */
  private tellOfEdits(): void {
    if (this.isConnected && this.edited().length) this.send({});
  }

  /** With the order go new sources, and the saved steps of cells that this kernel has not run. */
  private send(more: object): void {
    if (!this.isConnected) return;
    let [news, size]: [Json, number] = [{ sources: [], outputs: [] }, 0];
    const add = (kind: "sources" | "outputs", entry: Json[]) => {
      const length = JSON.stringify(entry).length;
      if (size && size + length > MOST_CHARACTERS) {
        this.comm?.send({ ...this.view(), ...news });
        [news, size] = [{ sources: [], outputs: [] }, 0];
      }
      news[kind].push(entry);
      size += length;
    };
    for (const cell of codeCells(this.context.model)) {
      const at = this.told.has(cell.id) ? -1 : outputOf(cell, STEPS);
      if (at < 0) continue;
      const { data } = cell.outputs.get(at);
      const words = [data["text/plain"] ?? ""].flat().join("");
      add("outputs", [cell.id, cell.sharedModel.getSource(), data[STEPS], words]);
      this.told.add(cell.id);
    }
    for (const cell of this.edited()) {
      this.sources.set(cell.id, cell.sharedModel.getSource());
      add("sources", [cell.id, cell.sharedModel.getSource()]);
    }
    this.comm?.send({ ...this.view(), ...more, ...news });
  }

  /** Browsers may share one document, and then a change must be made by only one of them. */
  private hear(message: Message): void {
    const { rewrite: edit, steps, figure, output, dock, marks, lasting, live, blank } = message;
    const id = (edit ?? steps ?? figure ?? output ?? live)?.cell;
    const mayEdit = message.to === this.who;
    const cell = id && mayEdit ? codeCell(this.context.model, id) : undefined;
    const amend = (data: Json) =>
      cell &&
      changeOutput(
        cell,
        this.isShared,
        (its) => STEPS in its,
        (its) => ({ ...its, ...data }),
      );
    if (edit) {
      this.rewritten = edit.number;
      if (cell) rewrite(cell, edit.lines);
    }
    if (steps) amend({ [STEPS]: steps.data });
    if (figure && cell && hasFigure(cell)) amend(figure.data);
    const add = (data: Json) =>
      cell?.outputs.add({ output_type: "display_data", data, metadata: {} });
    if (live) add(live.data);
    if (output && cell && outputOf(cell, STEPS) >= 0) {
      if (output.isNewer) amend(output.data);
    } else if (output && !this.isShared) add(output.data); // there it may just be on its way
    if (dock) {
      this.docked = dock;
      this.dock.refresh();
    }
    if (blank && mayEdit) this.blank(blank);
    if (marks) this.marks.hear(marks, lasting ?? {}, mayEdit);
  }

  private blank(widget: string): void {
    const isIt = (data: Json) => data[WIDGET]?.model_id === widget;
    for (const cell of codeCells(this.context.model)) {
      if (outputOf(cell, WIDGET) >= 0)
        changeOutput(cell, this.isShared, isIt, () => ({ "text/plain": "" }));
    }
  }
}
