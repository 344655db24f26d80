/** All about the selected node. */

import { button, fill, h, icon, whenChanged } from "./dom";
import type { Detail, Kernel } from "./model";

export class Inspector {
  private text = h("div", { class: "stn-detail", tabindex: "0", "aria-live": "polite" });
  private cells = h("span", { class: "stn-cells" });
  private folder = button("", () => this.kernel.ask("fold", { ref: this.ref }));
  private picker: HTMLElement;
  private ref = "";
  readonly el: HTMLElement;

  constructor(
    private kernel: Kernel,
    close: () => void,
    pick: (ref: string) => Promise<boolean>,
  ) {
    const pickAndClose = async () => (await pick(this.ref)) && close();
    this.picker = button("Pick this", pickAndClose, "stn-primary");
    this.el = h(
      "section",
      { class: "stn-inspector", "aria-label": "Inspector" },
      icon("close", "Close the inspector", close),
      this.text,
      h("div", { class: "stn-actions" }, this.picker, this.cells, this.folder),
    );
  }

  draw(detail: Detail | null): void {
    this.el.hidden = !detail;
    if (!detail) return;
    this.ref = detail.ref;
    this.drawText(detail.html);
    this.drawCells(detail.cells);
    this.picker.hidden = !this.kernel.panel.questions.some(
      ({ options, picks }) => options.some(({ ref }) => ref === this.ref) && picks[0] !== this.ref,
    );
    this.folder.hidden = detail.folded === null;
    this.folder.textContent = detail.folded ? "Unfold" : "Fold what follows";
  }

  private drawText = whenChanged((html: string) => {
    this.text.innerHTML = html; // built by the kernel, with raw HTML left as text
  });

  private drawCells = whenChanged((cells: Detail["cells"]) => {
    const buttons = cells.map(([label, source]) => {
      const copy = button("", () => this.copy(source), "stn-quiet stn-copy");
      copy.setAttribute("aria-label", `Copy a cell to ${label.toLowerCase()}: ${source}`);
      return fill(copy, h("code", {}, source), h("small", {}, "Copy"));
    });
    fill(this.cells, ...buttons);
  });

  private async copy(source: string): Promise<void> {
    try {
      await navigator.clipboard.writeText(`${source}\n`);
      this.kernel.tell("Copied. Paste it into a new cell, and write your thought under it.");
    } catch {
      this.kernel.tell(`This page may not use the clipboard. Start a cell with: ${source}`, true);
    }
  }
}
