/** All about the selected node. */

import { button, h, icon } from "./dom";
import type { Detail, Kernel } from "./model";
import { Readers } from "./readers";
import { TestButtons } from "./tests";

export class Inspector {
  private text = h("div", { class: "stn-detail", tabindex: "0", "aria-live": "polite" });
  private folder = button("", () => this.kernel.ask("fold", { ref: this.detail?.ref }));
  private leader = button("Go to its cell", () =>
    this.kernel.companion?.reveal(this.detail?.cell ?? ""),
  );
  private confirm = button("Confirm", () =>
    this.kernel.decide("confirm", { ref: this.detail?.ref }),
  );
  private again = button("Ask again", () =>
    this.kernel.decide("errand", { act: this.detail?.again, ref: this.detail?.ref, hint: "" }),
  );
  private readers: Readers;
  private testing: TestButtons;
  private picker: HTMLElement;
  private detail: Detail | null = null;
  readonly el: HTMLElement;

  constructor(
    private kernel: Kernel,
    close: () => void,
    pick: (ref: string) => Promise<boolean>,
  ) {
    const pickAndClose = async () => (await pick(this.detail?.ref ?? "")) && close();
    this.picker = button("Pick this", pickAndClose, "stn-primary");
    this.readers = new Readers(kernel);
    this.testing = new TestButtons(kernel);
    this.el = h(
      "section",
      { class: "stn-inspector", "aria-label": "Inspector" },
      icon("close", "Close the inspector", close),
      this.text,
      this.readers.el,
      h(
        "div",
        { class: "stn-actions" },
        this.picker,
        this.testing.el,
        this.confirm,
        this.again,
        this.leader,
        this.folder,
      ),
    );
    this.el.onkeydown = (event) => {
      if (event.key === "Escape") close();
    };
  }

  draw(detail: Detail | null, isDocked: boolean): void {
    const before = this.detail;
    this.detail = detail;
    this.el.hidden = !detail;
    if (!detail) return;
    // Built by the kernel, with raw HTML left as text.
    if (detail.html !== before?.html) this.text.innerHTML = detail.html;
    if (detail.ref !== before?.ref) this.text.scrollTo(0, 0);
    this.picker.hidden = !this.kernel.panel.questions.some(
      ({ options, picks }) =>
        options.some(({ ref }) => ref === detail.ref) && picks[0] !== detail.ref,
    );
    this.testing.draw(detail.test);
    this.confirm.hidden = !detail.stale;
    this.again.hidden = !(detail.again && this.kernel.panel.model);
    this.readers.draw(detail.readers);
    this.leader.hidden = isDocked || !detail.cell || !this.kernel.companion;
    this.folder.hidden = detail.folded === null;
    this.folder.textContent = detail.folded ? "Unfold" : "Fold what follows";
  }
}
