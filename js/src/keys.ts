/**
 * Which keys are Jupyter's while one of our views has the focus.
 *
 * Its shortcuts match whatever has the focus in a notebook, so an "x" typed at a button would cut
 * the cell. Those with Ctrl or ⌘ pass, as Ctrl+S must, but for the ones that edit text or cells.
 */

const SHARED = Symbol.for("st-notebook keys"); // each widget loads its own copy of this file
const EDITING = /^([amyz-]|Enter|Backspace|Delete|Arrow.*)$/i;

export function shareKeysWithJupyter(): void {
  if (SHARED in window) return;
  Object.assign(window, { [SHARED]: true });
  const decide = ({ target, key, ctrlKey, metaKey }: KeyboardEvent) => {
    if (!(target instanceof Element && target.closest(".stn"))) return;
    const passes = (ctrlKey || metaKey) && !EDITING.test(key);
    target.toggleAttribute("data-lm-suppress-shortcuts", !passes);
  };
  window.addEventListener("keydown", decide, true); // before Jupyter hears of it
}
