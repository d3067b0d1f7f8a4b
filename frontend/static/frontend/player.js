// Plays evidence part after part: in the page's own player where it has one, otherwise on the evidence page.
async function showEvidence(url) {
  const player = document.querySelector("#player");
  if (!player) return location.assign(url);
  await htmx.ajax("GET", url, { target: player, select: "#evidence" });
  for (const next of player.querySelectorAll("[name=next]")) next.value = location.pathname + location.search;
  startPlayer();
  player.focus({ preventScroll: true });
  player.scrollIntoView({ block: "nearest" });
}

function startPlayer() {
  const video = document.querySelector("#evidence video");
  if (!video) return;
  const parts = document.querySelector("[data-parts]");
  const status = document.querySelector("[data-player-status]");
  const following = () => parts.options[parts.selectedIndex + 1];

  function play() {
    status.textContent = "Preparing the clip…";
    video.src = parts.value;
  }
  function ready() {
    status.textContent = "";
    // Asking for the next part now has it rendered by the time that it is needed.
    if (following()) fetch(following().value, { method: "HEAD" });
  }

  const startOf = (option) => Number(option.dataset.start);
  const playhead = () => startOf(parts.selectedOptions[0]) + video.currentTime;
  window.seekPlayer = (at) => {
    const index = Math.max(0, [...parts.options].findLastIndex((option) => startOf(option) <= at));
    if (index !== parts.selectedIndex) {
      parts.selectedIndex = index;
      play();
    }
    video.currentTime = Math.max(0, at - startOf(parts.options[index]));
  };

  parts.addEventListener("change", play);
  video.addEventListener("timeupdate", () => document.dispatchEvent(new CustomEvent("playhead", { detail: playhead() })));
  video.addEventListener("loadeddata", ready);
  if (video.readyState >= video.HAVE_CURRENT_DATA) ready();
  video.addEventListener("error", () => (status.textContent = "This part of the footage cannot be played."));
  video.addEventListener("ended", () => {
    if (!following()) return;
    parts.selectedIndex += 1;
    play();
    video.play();
  });
  document.querySelector("[data-at-playhead]")?.addEventListener("submit", ({ target }) => {
    target.at.value = playhead();
  });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.watch");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  showEvidence(link.href);
});
startPlayer();
