// Keeps the figures of a running period up to date. The server answers 204 until they have changed.
const EVERY_MS = 1000;

async function refresh() {
  const figures = document.querySelector("#figures");
  const typing = figures.querySelector(":is(input, select):focus");
  if (document.hidden || typing || (await fetch(figures.dataset.news, { redirect: "error" })).status !== 200) return;
  const opened = [...figures.querySelectorAll("details[id][open]")].map(({ id }) => id);
  const focused = figures.querySelector("a:focus")?.getAttribute("href");
  // Charts are empty until they are drawn, and a page that shrinks loses its place.
  const [page, place] = [figures.parentElement, scrollY];
  page.style.minHeight = `${page.offsetHeight}px`;
  await htmx.ajax("GET", location.href, { target: figures, select: "#figures", swap: "outerHTML settle:0ms" });
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  window.drawCharts?.();
  if (focused) document.querySelector(`#figures a[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  if (scrollY !== place) scrollTo(scrollX, place);
  page.style.minHeight = "";
}

// A server that is away for a while is asked again.
const again = () => setTimeout(() => refresh().then(again, again), EVERY_MS);
again();
