// Adding, moving and removing the rows of a formset. The form posts them in the order shown.
const form = document.getElementById("formsets");

function changed() {
  document.getElementById("unsaved").hidden = false;
  document.getElementById("outcomes")?.replaceChildren(); // they were of other rules
}

form.addEventListener("input", changed);
form.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-row]");
  if (!button) return;
  const formset = button.closest("[data-formset]");
  const row = button.closest(".formset-row");
  const move = button.dataset.row;
  if (move === "add") {
    const added = formset.querySelector("template").content.firstElementChild.cloneNode(true);
    formset.querySelector(".formset-rows").append(added);
    added.querySelector("input, select").focus();
  }
  // The neighbour moves, so that the button keeps the focus.
  if (move === "up" && row.previousElementSibling) row.after(row.previousElementSibling);
  if (move === "down" && row.nextElementSibling) row.before(row.nextElementSibling);
  if (move === "remove") {
    row.remove();
    formset.querySelector("[data-row=add]").focus();
  }
  changed();
});
