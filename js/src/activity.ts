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

/** Code has run under a pick that no longer stands. Only a fresh kernel mends that. */
export class RunAgainBar {
  private message = h("span", { class: "stn-grow", role: "status", dir: "auto" });
  private again = button("Run again", () => this.kernel.companion?.runAgain(), "stn-primary");
  readonly el = h("div", { class: "stn-bar stn-ran-under" }, this.message, this.again);

  constructor(private kernel: Kernel) {
    this.again.title = "Restart the kernel, and run all cells";
  }

  update(): void {
    const { ranUnder } = this.kernel.panel;
    this.el.hidden = !ranUnder;
    if (!ranUnder) return;
    this.again.hidden = !this.kernel.companion;
    this.message.textContent = this.again.hidden ? `${ranUnder} ${this.again.title}.` : ranUnder;
  }
}
