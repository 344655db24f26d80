/** The companion: a JupyterLab and Notebook 7 extension that joins a notebook's page to its tree. */

import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import { INotebookTracker, NotebookActions } from "@jupyterlab/notebook";
import { CALL } from "../bridge";
import { Link } from "./kernel";
import style from "./style.css";
import { Writer } from "./writer";

const plugin: JupyterFrontEndPlugin<void> = {
  id: "st-notebook-companion:plugin",
  description: "Tells st_notebook the order of the cells, and writes cells for its workbench.",
  autoStart: true,
  requires: [INotebookTracker],
  activate(_, notebooks: INotebookTracker) {
    document.head.append(Object.assign(document.createElement("style"), { textContent: style }));
    const links = new WeakMap<object, Link>();
    notebooks.widgetAdded.connect((_, panel) => {
      // Two views of one notebook share a model and a kernel, so they share a link.
      const link = links.get(panel.context) ?? new Link(panel.context);
      links.set(panel.context, link).set(panel.content, link);
      link.show(panel.content);
      const writer = new Writer(panel);
      panel.node.addEventListener(CALL, (event) => {
        if (link.isConnected) (event as CustomEvent).detail.companion = writer;
      });
    });
    NotebookActions.executionScheduled.connect((_, { notebook, cell }) => {
      links.get(notebook)?.beforeRunning(cell.model);
    });
  },
};

export default plugin;
