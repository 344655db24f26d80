/** The connected model: its run, its words as they arrive, and what can be asked of it. */

import { button, draft, fill, h, whenChanged } from "./dom";
import type { Habits, Kernel, Words } from "./model";
import type { Stage } from "./stage";

class Draft {
  private about = h("b");
  private aside = h("p", { class: "stn-aside", dir: "auto" });
  private text = h("div");
  private body = h("div", { class: "stn-stream" }, h("div", {}, this.aside, this.text));
  readonly el = h("div", { class: "stn-draft" }, this.about, this.body);

  draw = whenChanged(({ about, status, reasoning, html }: Words) => {
    this.about.textContent = about;
    this.aside.textContent = status || (reasoning && `Reasoning: ${reasoning}`);
    if (!(status || reasoning || html)) this.aside.textContent = "Waiting for its first words…";
    this.aside.classList.toggle("stn-trouble", status !== "");
    this.text.innerHTML = html; // built by the kernel, with raw HTML left as text
  });
}

export class RunBar {
  private message = h("span", { class: "stn-grow", role: "status" });
  private spent = h("small");
  private advice = h("small", {}, "To stop, interrupt the cell.");
  private action = button("", () => {
    if (this.kernel.panel.run?.state === "running") this.kernel.stop();
    else void this.kernel.ask("resume");
  });
  private bar = h(
    "div",
    { class: "stn-bar stn-run" },
    h("i", { class: "stn-lamp" }),
    this.message,
    this.spent,
    this.advice,
    this.action,
  );
  private drafts: Draft[] = [];
  private writing = h("div", { class: "stn-drafts", role: "log", "aria-live": "off" });
  // The words come under the bar, so that Stop stays where it is as they grow.
  readonly el = h("div", {}, this.bar, this.writing);

  constructor(private kernel: Kernel) {}

  update(): void {
    const { run } = this.kernel.panel;
    this.el.hidden = !run;
    if (!run) return;
    this.bar.dataset.state = run.state;
    if (this.message.textContent !== run.message) this.message.textContent = run.message;
    this.spent.textContent = run.spent;
    this.action.textContent = run.state === "running" ? "Stop" : "Resume";
    const cannotStop = run.state === "running" && !this.kernel.canStop;
    this.action.hidden = run.state === "waiting" || run.state === "done" || cannotStop;
    this.advice.hidden = !cannotStop;
    this.drawWords();
  }

  drawWords(): void {
    const isRunning = this.kernel.panel.run?.state === "running";
    const words = isRunning ? this.kernel.words : [];
    this.writing.hidden = !isRunning;
    if (words.length !== this.drafts.length) {
      this.drafts = words.map(() => new Draft());
      fill(this.writing, ...this.drafts.map(({ el }) => el));
    }
    for (const [at, each] of words.entries()) this.drafts[at]?.draw(each);
  }
}

const ERRANDS = [
  ["deepen", "Go deeper", "Work out where this leads"],
  ["more", "More options", "Add options that differ from those listed"],
  ["challenge", "Challenge", "Branch with the strongest objection"],
  ["test", "Suggest a test", "Write a cell that would test this. It is not run"],
] as const;

export class ErrandBar {
  private about = h("small");
  private hint: ReturnType<typeof draft>;
  private buttons = new Map<string, HTMLElement>();
  readonly el: HTMLElement;

  constructor(
    private kernel: Kernel,
    habits: Habits,
    private stage: Stage,
  ) {
    this.hint = draft(habits, "hint", "Hint (optional)", () =>
      kernel.tell("Now press what to ask for. The hint goes with it."),
    );
    for (const [act, label, title] of ERRANDS) {
      const element = button(label, () => this.send(act));
      this.buttons.set(act, Object.assign(element, { title }));
    }
    const parts = [this.about, ...this.buttons.values(), this.hint.input];
    this.el = h("div", { class: "stn-bar stn-errands", role: "group" }, ...parts);
  }

  update(): void {
    const { writing, model, run } = this.kernel.panel;
    this.el.hidden = !(writing?.ref && model) || run?.state === "running";
    if (!writing) return;
    this.about.textContent = `Ask ${model} about ${writing.ref}`;
    this.el.ariaLabel = this.about.textContent;
    this.buttons.get("more")?.toggleAttribute("hidden", !writing.more);
  }

  private async send(act: string): Promise<void> {
    const hint = this.hint.input.value;
    const restore = this.hint.take();
    await this.stage.settled; // a selection may still be on its way
    const ref = this.kernel.panel.writing?.ref;
    if (!(await this.kernel.decide("errand", { act, ref, hint }))) restore();
  }
}
