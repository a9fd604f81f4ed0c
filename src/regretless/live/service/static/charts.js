// Charts over an experiment's history. Points are evenly spaced in decisions, and labelled by time.

import { color, count, html, percent, svg } from "./dom.js";

const MARGIN = { top: 8, right: 8, bottom: 36, left: 48 };
const TRAFFIC_STEPS = 24; // fewer and wider steps than there are points, to calm the noise
const DAY = 86400;

export function trafficChart(points, arms) {
  const stride = Math.ceil(points.length / TRAFFIC_STEPS);
  const ends = points.filter((_, index) => (points.length - 1 - index) % stride === 0);
  return chart("Share of traffic by arm over time", points, 0, 1, percent, (x, y) =>
    ends.map((end, index) => {
      const start = ends[index - 1] ?? { decisions: 0, counts: [] };
      let below = 0;
      return end.counts.map((total, arm) => {
        const share = (total - (start.counts[arm] ?? 0)) / (end.decisions - start.decisions);
        below += share;
        const box = {
          x: x(start.decisions),
          width: x(end.decisions) - x(start.decisions),
          y: y(below),
          height: y(0) - y(share),
        };
        const title = svg("title", {}, `${arms[arm].arm}: ${percent(share)}`);
        return svg("rect", { ...box, fill: color(arm), "shape-rendering": "crispEdges" }, title);
      });
    }),
  );
}

export function rewardChart(points, arms, format) {
  // An arm's first bounds span the whole range, and would flatten all that follows.
  const settled = arms.flatMap((_, arm) => {
    const estimates = points.map((point) => point.rewards[arm]).filter(Boolean);
    return estimates.slice(estimates.length >> 2);
  });
  const low = Math.min(...settled.map((estimate) => estimate.low));
  const high = Math.max(...settled.map((estimate) => estimate.high));
  return chart("Estimated reward by arm over time", points, low, high, format, (x, y) => {
    const trace = (arm, field) =>
      points
        .filter((point) => point.rewards[arm])
        .map((point) => `${x(point.decisions)},${y(point.rewards[arm][field])}`);
    const bands = arms.map((_, arm) => {
      const outline = [...trace(arm, "high"), ...trace(arm, "low").reverse()].join(" ");
      return svg("polygon", { points: outline, fill: color(arm), "fill-opacity": 0.14 });
    });
    const lines = arms.map(({ arm: name }, arm) => {
      const pen = { fill: "none", stroke: color(arm), "stroke-width": 2, "stroke-linejoin": "round" };
      return svg("polyline", { points: trace(arm, "value").join(" "), ...pen }, svg("title", {}, name));
    });
    return [bands, lines];
  });
}

// A box that draws itself at its own size, so that labels stay legible on a phone.
function chart(label, points, low, high, format, marks) {
  const box = html("div", { class: "plot" });
  const ticks = roundTicks(low, high);
  const observer = new ResizeObserver(([{ contentRect: { width, height } }]) => {
    if (!box.isConnected) return observer.disconnect();
    if (width < 2 * MARGIN.left) return;
    const inner = {
      width: width - MARGIN.left - MARGIN.right,
      height: height - MARGIN.top - MARGIN.bottom,
    };
    const x = (decisions) => (decisions / points.at(-1).decisions) * inner.width;
    const y = (value) => ((ticks.at(-1) - value) / (ticks.at(-1) - ticks[0])) * inner.height;
    const valueAxis = ticks.map((tick) => [
      svg("line", { class: "grid", x2: inner.width, y1: y(tick), y2: y(tick) }),
      svg("text", { x: -6, y: y(tick) + 4, "text-anchor": "end" }, format(tick)),
    ]);
    const axes = [valueAxis, timeAxis(points, x, inner), svg("svg", inner, marks(x, y))];
    const plot = svg("g", { transform: `translate(${MARGIN.left} ${MARGIN.top})` }, axes);
    box.replaceChildren(svg("svg", { width, height, role: "img", "aria-label": label }, plot));
  });
  observer.observe(box);
  return box;
}

function timeAxis(points, x, { width, height }) {
  const span = Date.now() / 1000 - points[0].time;
  const style = {
    ...(span > DAY / 2 && { month: "short", day: "numeric" }),
    ...(span < 7 * DAY && { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }),
    ...(span < 1800 && { second: "2-digit" }),
  };
  const labelled = [];
  for (const point of points.toReversed()) {
    const [place, next] = [x(point.decisions), labelled.at(-1)];
    if (!next || (x(next.decisions) - place > 125 && place > 20)) labelled.push(point);
  }
  return labelled.map(({ decisions, time }) => {
    const at = { x: x(decisions), "text-anchor": x(decisions) === width ? "end" : "middle" };
    return [
      svg("line", { class: "grid", x1: at.x, x2: at.x, y1: height, y2: height + 5 }),
      svg("text", { ...at, y: height + 17 }, new Date(time * 1000).toLocaleString("en", style)),
      svg("text", { ...at, y: height + 31 }, `#${count(decisions)}`),
    ];
  });
}

function roundTicks(low, high) {
  const rough = (high - low || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.floor(low / step + 1e-9);
  const steps = Math.max(1, Math.ceil(high / step - 1e-9) - first);
  return Array.from({ length: steps + 1 }, (_, index) => (first + index) * step);
}
