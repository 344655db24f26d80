/** The step slider, and the legend. */

import { button, h } from "./dom";
import type { Kernel } from "./model";

const LEGEND = {
  chosen: "Chosen path",
  open: "Waits for a pick",
  passed: "Not taken",
  branch: "Branch",
  revision: "Revision",
  stale: "Revised or stale",
  failed: "Failed or refuted",
  doubted: "Outdated or in doubt",
  done: "Conclusion",
  fold: "Folded: click to open",
};
const TIPS =
  "On the map, ◆ is a question. On a card, L2 and L3 mark a step down to approach and details.";

export class Footer {
  readonly el: HTMLElement;
  private slider = h("input", { type: "range", min: "1", "aria-label": "Step" });
  private caption = h("small", { class: "stn-caption stn-grow", dir: "auto" });
  private latest = button("Back to latest", () => this.kernel.ask("latest"));
  private seeking = false;
  private isHeld = false;

  constructor(
    private kernel: Kernel,
    private holdStill: (still: boolean) => void,
  ) {
    const swatches = Object.entries(LEGEND).map(([tone, label]) => {
      const item = h("span");
      item.innerHTML = `<svg class="stt" width="24" height="16" aria-hidden="true"><g class="${tone}">
        <rect x="2" y="2" width="20" height="12" rx="4"/></g></svg>${label}`;
      return item;
    });
    const legend = h("div", { class: "stn-legend", hidden: "" }, ...swatches, h("span", {}, TIPS));
    const toggle = button("Legend", () => {
      legend.hidden = !legend.hidden;
      toggle.ariaExpanded = String(!legend.hidden);
    });
    toggle.ariaExpanded = "false";
    this.slider.oninput = () => this.seek();
    this.slider.onpointerdown = () => {
      this.isHeld = true;
    };
    this.slider.onpointerup = this.slider.onpointercancel = () => {
      this.isHeld = false;
      if (!this.seeking) this.update();
    };
    const bar = h("div", { class: "stn-bar" }, this.slider, this.caption, this.latest, toggle);
    this.el = h("div", { class: "stn-foot" }, bar, legend);
  }

  update(): void {
    const { steps, step, caption, away } = this.kernel.panel;
    const text = steps ? `Step ${step ?? steps} of ${steps}, ${caption}` : "";
    this.holdStill(step !== null || this.seeking || this.isHeld);
    this.slider.max = String(steps);
    this.slider.disabled = steps < 2;
    if (!this.seeking) this.slider.value = String(step ?? steps);
    this.slider.ariaValueText = text;
    this.caption.textContent = text;
    const hasFolds = this.kernel.tree.rows.some(({ kind }) => kind === "fold");
    this.latest.hidden = step === null && !(away && hasFolds);
  }

  /** One request at a time, and then one for wherever the handle has got to. */
  private async seek(): Promise<void> {
    if (this.seeking) return;
    this.seeking = true;
    this.holdStill(true);
    for (let sent = ""; sent !== this.slider.value; ) {
      sent = this.slider.value;
      await this.kernel.ask("step", { step: Number(sent) });
    }
    this.seeking = false;
    this.update();
  }
}
