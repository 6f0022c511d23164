// Shows the <title> of a shape at once, and on touch too. Without this the browser's own tooltip does.
const tip = document.body.appendChild(document.createElement("div"));
tip.className = "simprove-tip";
tip.hidden = true;

function nearestDot(svg, event) {
  let [best, least] = [null, event.pointerType === "touch" ? 22 : 10];
  for (const dot of svg.querySelectorAll(".dots > [data-tip]")) {
    const box = dot.getBoundingClientRect();
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    const distance = Math.hypot(x - event.clientX, y - event.clientY);
    if (distance <= least) [best, least] = [dot, distance];
  }
  return best;
}

function show(event) {
  document.querySelector(".pointed")?.classList.remove("pointed");
  const svg = event.target.closest?.("svg");
  for (const title of svg?.querySelectorAll("title") ?? []) {
    title.parentNode.dataset.tip = title.textContent;
    title.remove();
  }
  const shape = svg && (nearestDot(svg, event) ?? event.target.closest("[data-tip]"));
  tip.hidden = !shape;
  if (!shape) return;
  shape.classList.add("pointed");
  tip.textContent = shape.dataset.tip;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  const above = event.clientY - tip.offsetHeight - 14;
  tip.style.left = `${Math.max(8, Math.min(event.clientX + 14, room))}px`;
  tip.style.top = `${above > 8 ? above : event.clientY + 20}px`;
}

addEventListener("pointermove", show);
addEventListener("pointerdown", show);
addEventListener("scroll", () => (tip.hidden = true));
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll(".fold")) fold.open = true;
});
