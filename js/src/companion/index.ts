/** The companion: a JupyterLab and Notebook 7 extension that joins a notebook's page to its tree. */

import { ILayoutRestorer, type JupyterFrontEndPlugin } from "@jupyterlab/application";
import { ICommandPalette } from "@jupyterlab/apputils";
import { IEditorExtensionRegistry, IEditorLanguageRegistry } from "@jupyterlab/codemirror";
import { INotebookTracker, NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";
import { CALL } from "../bridge";
import { Dock, type Sides } from "./dock";
import { Link } from "./kernel";
import { editAsProse } from "./prose";
import style from "./style.css";
import { Writer } from "./writer";

const OPEN = "st-notebook:open-dock";

const page: JupyterFrontEndPlugin<void> = {
  id: "st-notebook-companion:plugin",
  description: "Tells st_notebook the order of the cells, writes cells, and docks its workbench.",
  autoStart: true,
  requires: [INotebookTracker],
  optional: [ILayoutRestorer, ICommandPalette],
  activate(
    app,
    notebooks: INotebookTracker,
    restorer?: ILayoutRestorer,
    palette?: ICommandPalette,
  ) {
    document.head.append(Object.assign(document.createElement("style"), { textContent: style }));
    const links = new WeakMap<object, Link>();
    const writers = new WeakMap<NotebookPanel, Writer>();
    const dock = new Dock(
      () => [notebooks.currentWidget, links.get(notebooks.currentWidget ?? {})?.docked],
      () => {
        dock.refresh();
        for (const panel of notebooks.filter(() => true)) links.get(panel)?.changed();
      },
    );
    app.shell.add(dock, "right", { rank: 50 });
    restorer?.add(dock, dock.id);
    notebooks.currentChanged.connect(() => dock.refresh());

    const shell = app.shell as unknown as Sides;
    void app.restored.then(() => dock.leaveRoom(shell));
    const setDocked = (docked: boolean) => {
      if (!docked) return shell.collapseRight();
      shell.expandRight(dock.id);
      app.shell.activateById(dock.id);
      void dock.focusTree();
    };
    app.commands.addCommand(OPEN, {
      label: "Go to the Thought Workbench",
      execute: () => setDocked(true),
    });
    app.commands.addKeyBinding({ command: OPEN, keys: ["Accel ;"], selector: "body" });
    palette?.addItem({ command: OPEN, category: "Notebook Operations" });

    const answer = (panel: NotebookPanel | null, event: Event) => {
      if (panel && links.get(panel)?.isConnected)
        (event as CustomEvent).detail.companion = writers.get(panel);
    };
    dock.node.addEventListener(CALL, (event) => answer(notebooks.currentWidget, event));
    notebooks.widgetAdded.connect((_, panel) => {
      // Two views of one notebook share a model and a kernel, so they share a link.
      const link = links.get(panel.context) ?? new Link(panel.context, dock);
      links.set(panel.context, link).set(panel.content, link).set(panel, link);
      const writer = new Writer(panel, setDocked, () => link.followActiveCell(panel.content));
      writers.set(panel, writer);
      link.show(panel.content, () => writer.runAgain());
      // A lesson asks to open with the dock. The focus stays in its cells.
      void Promise.all([app.restored, panel.context.ready]).then(() => {
        if (!panel.model?.getMetadata("st_notebook")?.dock || notebooks.currentWidget !== panel)
          return;
        shell.expandRight(dock.id);
        app.shell.activateById(dock.id);
        app.shell.activateById(panel.id);
      });
      panel.node.addEventListener(CALL, (event) => answer(panel, event));
    });
    NotebookActions.executionScheduled.connect((_, { notebook, cell }) => {
      links.get(notebook)?.beforeRunning(cell.model);
    });
  },
};

const prose: JupyterFrontEndPlugin<void> = {
  id: "st-notebook-companion:prose",
  description: "Edits %%think cells as Markdown.",
  autoStart: true,
  requires: [IEditorExtensionRegistry, IEditorLanguageRegistry],
  activate: (_, extensions, languages) => editAsProse(extensions, languages),
};

export default [page, prose];
