/** A model's test: its code to read, and the two things that a person can do with it. */

import { button, fill, h, rich, whenChanged } from "./dom";
import type { Kernel, Test, Untried } from "./model";
import { startCell } from "./writing";

export class TestButtons {
  private test: Test | null = null;
  private tryIt = button("Try it", () => this.run(), "stn-primary");
  private stop = button("Stop", () => this.kernel.companion?.interrupt());
  private insert = button("Insert cell", () =>
    startCell(this.kernel, "insert", { ref: this.test?.ref }),
  );
  readonly el = h("span", { class: "stn-testing" }, this.tryIt, this.stop, this.insert);

  constructor(private kernel: Kernel) {
    this.tryIt.title = "Run it confined: copies of its variables, and no network, keys or files";
    this.insert.title = "Put the code in a cell of your own. It is not run";
    this.stop.hidden = true;
  }

  draw(test: Test | null): void {
    this.test = test;
    this.el.hidden = !test;
    if (!this.tryIt.disabled) this.tryIt.textContent = test?.isTried ? "Try it again" : "Try it";
  }

  private async run(): Promise<void> {
    if (!this.test) return;
    const { ref, saw } = this.test;
    Object.assign(this.tryIt, { disabled: true, textContent: "Running…" });
    this.stop.hidden = false;
    await this.kernel.decide("try", { ref, saw });
    this.tryIt.disabled = false;
    this.stop.hidden = true;
    this.draw(this.test);
  }
}

/** The next test that waits for approval. */
export class TestBar {
  private body = h("div");
  private terms = h("small", { class: "stn-grow" });
  private buttons: TestButtons;
  readonly el: HTMLElement;

  constructor(private kernel: Kernel) {
    this.buttons = new TestButtons(kernel);
    const row = h("div", { class: "stn-row" }, this.buttons.el, this.terms);
    this.el = h(
      "section",
      { class: "stn-untried", "aria-label": "A test to read" },
      this.body,
      row,
    );
  }

  update(): void {
    const { untried, run } = this.kernel.panel;
    this.el.hidden = !untried || run?.state === "running";
    this.buttons.draw(untried);
    if (untried) this.draw(untried);
  }

  private draw = whenChanged(({ ref, claim, code, mends, variables, others }: Untried) => {
    const pre = Object.assign(h("pre", { tabindex: "0" }), { innerHTML: code }); // the kernel's
    fill(
      this.body,
      h("p", {}, h("b", {}, `Test ${ref}: `), rich("", claim)),
      mends && h("p", {}, h("small", {}, `A repair. The last one gave: ${mends}`)),
      pre,
    );
    const gets = variables.length ? `a copy of ${variables.join(", ")}, and no` : "no data,";
    const more = others ? ` ${others} more to read.` : "";
    this.terms.textContent = `It gets ${gets} network, keys or files.${more}`;
  });
}
