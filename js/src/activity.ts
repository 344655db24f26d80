/** What Undo has just done, and what is wrong with a cell. */

import { button, fill, h, whenChanged } from "./dom";
import type { Kernel } from "./model";

export class UndoBar {
  private message = h("span", { class: "stn-grow", role: "status", dir: "auto" });
  private offer = button("", () => this.kernel.decide("accept"));
  readonly el = h("div", { class: "stn-bar stn-undone" }, this.message, this.offer);

  constructor(private kernel: Kernel) {}

  update(): void {
    const { undone } = this.kernel.panel;
    this.el.hidden = !undone;
    this.message.textContent = undone?.message ?? "";
    this.offer.textContent = undone?.offer ?? "";
    this.offer.hidden = !undone?.offer;
  }
}

/** Where there is no companion to mark a cell, what is wrong with it is said here. */
export class ProblemBar {
  readonly el = h("div", { class: "stn-problems", role: "status" });

  constructor(private kernel: Kernel) {}

  update(): void {
    this.draw(this.kernel.panel.problems ?? []);
  }

  private draw = whenChanged((problems: string[]) => {
    this.el.hidden = !problems.length;
    fill(this.el, ...problems.map((text) => h("p", { class: "stn-notice stn-problem" }, text)));
  });
}
