/** The side panel that holds the current notebook's workbench while its page scrolls. */

import type { NotebookPanel } from "@jupyterlab/notebook";
import { MimeModel } from "@jupyterlab/rendermime";
import { LabIcon } from "@jupyterlab/ui-components";
import { Panel, Widget } from "@lumino/widgets";
import { DOCK } from "../bridge";
import { WIDGET } from "./cells";

const ICON = new LabIcon({
  name: "st-notebook:tree",
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><g class="jp-icon3" fill="#616161">
    <circle cx="7" cy="4.5" r="3"/><circle cx="7" cy="19.5" r="3"/><circle cx="18" cy="13" r="3"/>
    <path d="M6 5h2v4a3 3 0 0 0 3 3h6v2h-6a5 5 0 0 1-3-1v6H6z"/></g></svg>`,
});
const NOTHING = "The tree appears here once a notebook has run %load_ext st_notebook.";
const NARROWEST_PAGE = 320; // pixels

/** JupyterLab's shell and Notebook's both have these, though they share no type. */
export interface Sides {
  leftCollapsed: boolean;
  collapseLeft(): void;
  collapseRight(): void;
  expandRight(id: string): void;
}

type Output = Record<string, never> | undefined;

export class Dock extends Panel {
  private shown: Output;
  private waiting = new Widget({ node: document.createElement("p") });

  /** `current` gives the notebook in use, and its kernel's output for the dock. */
  constructor(
    private current: () => [NotebookPanel | null, Output],
    private onToggle: () => void,
  ) {
    super();
    this.id = "st-notebook-dock";
    this.addClass(DOCK);
    Object.assign(this.title, { icon: ICON, caption: "Thought workbench" });
    this.waiting.node.textContent = NOTHING;
    this.addWidget(this.waiting);
  }

  get isOpen(): boolean {
    return this.isVisible;
  }

  refresh(): void {
    const [panel, output] = this.current();
    const data = this.isOpen ? output : undefined;
    if (data === this.shown) return;
    this.shown = data;
    this.widgets[1]?.dispose();
    this.waiting.setHidden(Boolean(panel && data));
    if (!panel || !data) return;
    const renderer = panel.content.rendermime.createRenderer(WIDGET);
    this.addWidget(renderer);
    // The renderer blanks the data that it was given, once it is disposed of.
    void renderer.renderModel(new MimeModel({ data: structuredClone(data), trusted: true }));
  }

  /** The workbench may still be on its way from the kernel. */
  async focusTree(): Promise<void> {
    for (let frames = 0; frames < 120 && !this.node.querySelector(".stn-view"); frames++) {
      await new Promise(requestAnimationFrame);
    }
    this.node.querySelector<HTMLElement>(".stn-view")?.focus();
  }

  /** Where both side panels would squeeze the page, the one that was open first gives way. */
  leaveRoom(shell: Sides): void {
    const page = document.querySelector("#jp-main-dock-panel, #main-panel");
    let wasAlone = false;
    const look = () => {
      if (this.isOpen && !shell.leftCollapsed && page && page.clientWidth < NARROWEST_PAGE) {
        if (wasAlone) shell.collapseRight();
        else shell.collapseLeft();
      }
      wasAlone = this.isOpen && shell.leftCollapsed;
    };
    if (page) new ResizeObserver(() => requestAnimationFrame(look)).observe(page);
  }

  protected onBeforeHide(): void {
    if (this.node.contains(document.activeElement)) this.current()[0]?.activate();
  }

  protected onAfterShow(): void {
    queueMicrotask(this.onToggle);
  }

  protected onAfterHide(): void {
    queueMicrotask(this.onToggle);
  }

  protected onAfterAttach(): void {
    queueMicrotask(this.onToggle);
  }

  protected onAfterDetach(): void {
    queueMicrotask(this.onToggle);
  }
}
