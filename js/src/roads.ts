/** A what-if's live view: select a road, see it beside yours, and take it. See `roads.py`. */

import type { AnyModel, RenderProps } from "@anywidget/types";
import { guardAgainstDoubleClicks } from "./clicks";
import { button, clamp, fill, h } from "./dom";
import { shareKeysWithJupyter } from "./keys";
import { Kernel, type Model } from "./model";

/** The kernel builds its HTML, with all of a person's text escaped. */
interface Panel {
  html: string;
  notes: string;
  first: number | null;
  failed: number | null;
}

interface Selected {
  road: number;
  rank: number | null; // along the curve
  title: string;
  brief: string; // its value and outcome
  html: string;
  keys: string[];
  isOwn: boolean;
}

type Wanted = { road: number } | { rank: number };

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, Home: -1e9, End: 1e9 };

class View {
  private main = h("div", { class: "stn-roads" });
  private notes = h("div", { class: "stn-roads" });
  private detail = h("div", { class: "stn-roads" });
  private hint = h("p", { class: "stn-row" });
  private notice = h("p", { class: "stn-said", role: "status" });
  private reason = h("input", {
    type: "text",
    class: "stn-grow",
    placeholder: "Reason (optional)",
    "aria-label": "Reason (optional)",
  });
  private take = button("Take this road", () => this.takeIt(), "stn-primary");
  private again = button("Run again", () => this.kernel.companion?.runAgain(), "stn-primary");
  private actions = h("div", { class: "stn-row" }, this.reason, this.take);
  private card = h("div", { class: "stn-road" }, this.detail, this.actions);
  private cursor = h("div", { class: "stn-cursor" });
  readonly el = h(
    "section",
    { class: "stn stn-whatif", "aria-label": "What if" },
    this.main,
    this.hint,
    this.card,
    h("div", { class: "stn-row" }, this.notice, this.again),
    this.notes,
  );
  private kernel: Kernel;
  private selected?: Selected;
  private rank = -1;
  private asking = 0;

  constructor(private model: AnyModel<{ _panel: Panel }>) {
    this.kernel = new Kernel(model as unknown as Model, this.el, (message, problem = false) => {
      this.notice.textContent = message;
      this.notice.classList.toggle("stn-problem", problem);
    });
    this.card.hidden = this.again.hidden = true;
    this.again.title = "Restart the kernel, and run all cells";
    this.draw();
    const { first } = model.get("_panel");
    if (first !== null) void this.select({ road: first });
  }

  draw(): void {
    const { html, notes, failed } = this.model.get("_panel");
    this.main.innerHTML = html;
    this.notes.innerHTML = notes;
    for (const row of this.main.querySelectorAll<HTMLElement>("[data-road]")) {
      const name = row.firstElementChild as HTMLElement;
      fill(
        name,
        button(name.textContent ?? "", () => undefined, "stn-name"),
      );
      row.onclick = () => this.select({ road: Number(row.dataset.road) });
    }
    const curve = this.main.querySelector<HTMLElement>(".curve");
    if (curve) this.follow(curve);
    const how = curve ? "Click the curve to select a road; ← and → step." : "Select a road.";
    const error = failed !== null && button("Show an error", () => this.select({ road: failed }));
    fill(this.hint, h("small", {}, `${how} You can see it beside yours, and take it.`), error);
    this.mark();
  }

  private get plot(): { svg: SVGSVGElement; left: number; span: number; count: number } | null {
    const svg = this.main.querySelector<SVGSVGElement>("svg[data-plot]");
    if (!svg) return null;
    const [left = 0, span = 1, count = 1] = (svg.dataset.plot ?? "").split(" ").map(Number);
    const { width } = svg.viewBox.baseVal;
    return { svg, left: left / width, span: span / width, count };
  }

  private follow(curve: HTMLElement): void {
    const { plot } = this;
    if (!plot) return;
    const frame = h(
      "div",
      { class: "stn-plot", role: "slider", tabindex: "0" },
      plot.svg,
      this.cursor,
    );
    Object.assign(frame, {
      ariaLabel: "Road",
      ariaValueMin: 1,
      ariaValueMax: plot.count,
      ariaValueNow: 1,
    });
    const go = (rank: number) => {
      this.rank = clamp(Math.floor(rank), 0, plot.count - 1);
      void this.select({ rank: this.rank });
    };
    frame.onclick = ({ clientX }) => {
      const { left, width } = plot.svg.getBoundingClientRect();
      go((((clientX - left) / width - plot.left) / plot.span) * plot.count);
    };
    frame.onkeydown = (event) => {
      const step = STEPS[event.key];
      if (!step) return;
      event.preventDefault();
      go(this.rank + step);
    };
    fill(curve, frame);
  }

  private async select(wanted: Wanted): Promise<void> {
    const turn = ++this.asking;
    const found = await this.kernel.ask<Selected>("select", wanted);
    if (!found || turn !== this.asking) return;
    this.selected = found;
    this.rank = found.rank ?? this.rank;
    this.detail.innerHTML = found.html;
    this.card.hidden = false;
    this.again.hidden = true;
    this.actions.hidden = !found.keys.length || (found.isOwn && !this.main.querySelector(".alarm"));
    this.mark();
    if (this.el.contains(document.activeElement) && !("rank" in wanted))
      this.card.scrollIntoView({ block: "nearest" });
  }

  private mark(): void {
    const { plot, selected } = this;
    for (const row of this.main.querySelectorAll<HTMLElement>("[data-road]"))
      row
        .querySelector("button")
        ?.setAttribute("aria-pressed", String(Number(row.dataset.road) === selected?.road));
    const rank = selected?.rank ?? null;
    this.cursor.hidden = rank === null;
    if (!(plot && selected && rank !== null)) return;
    const share = (rank + 0.5) / plot.count;
    this.cursor.style.left = `${100 * (plot.left + plot.span * share)}%`;
    this.cursor.dataset.side = share > 0.5 ? "left" : "right";
    fill(this.cursor, h("span", { dir: "auto" }, selected.brief));
    Object.assign(plot.svg.parentElement ?? {}, {
      ariaValueNow: rank + 1,
      ariaValueText: selected.title,
    });
  }

  /** Each pick is a click of its own, since each may write a cell that the next must see. */
  private async takeIt(): Promise<void> {
    if (!this.selected) return;
    const { road, keys } = this.selected;
    const problems: string[] = [];
    this.take.disabled = true;
    for (const key of keys) {
      if (!(await this.kernel.decide("take", { road, key, reason: this.reason.value })))
        problems.push(this.notice.textContent ?? "");
    }
    this.take.disabled = false;
    const { companion } = this.kernel;
    const next = companion ? "" : `${this.again.title}.`;
    if (problems.length) this.kernel.tell([...new Set(problems)].join("\n"), true);
    else this.kernel.tell(`Its picks were made, and Undo takes them back one by one. ${next}`);
    this.again.hidden = !companion || problems.length > 0;
    this.reason.value = "";
    if (!this.again.hidden) this.again.focus({ preventScroll: true });
  }
}

export default {
  render({ model, el }: RenderProps) {
    guardAgainstDoubleClicks();
    shareKeysWithJupyter();
    const view = new View(model as unknown as AnyModel<{ _panel: Panel }>);
    model.on("change:_panel", () => view.draw());
    fill(el, view.el);
  },
};
