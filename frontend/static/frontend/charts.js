// Draws each chart from the JSON inside it. A click on a bar or dot opens the footage behind it.
for (const element of document.querySelectorAll(".chart")) {
  const { data, layout, spanUrl } = JSON.parse(element.querySelector("script").textContent);
  element.style.height = `${layout.height}px`;
  Plotly.newPlot(element, data, layout, { displayModeBar: false, responsive: true });
  element.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (!customdata) return;
    const [machine, from, to] = customdata;
    showEvidence(spanUrl ? spanUrl + new URLSearchParams({ machine, from, to }) : customdata);
  });
}
