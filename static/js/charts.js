// Draws each .chart from the figure in the JSON beside it, in the look that all charts share.

const axis = { gridcolor: "#eceef3", zerolinecolor: "#cfd3df", automargin: true, title: { standoff: 10 } };
const look = {
  font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#62697d" },
  colorway: ["#4f5bd5", "#e07b39", "#a3a9b8"],
  margin: { l: 10, r: 10, t: 10, b: 10 },
  height: 300,
  showlegend: false,
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  barcornerradius: 3,
  hovermode: "closest",
  dragmode: false, // so that a finger scrolls the page
  xaxis: axis,
  yaxis: axis,
};

for (const chart of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(chart.previousElementSibling.textContent);
  const options = { responsive: true, displayModeBar: false };
  Plotly.newPlot(chart, data, { height: look.height, ...layout, template: { layout: look } }, options);
}
