// The two pages: all experiments, and one.

import { rewardChart, trafficChart } from "./charts.js";
import { color, count, figure, html, percent } from "./dom.js";

const faint = (...text) => html("p", { class: "faint" }, text);
const swatch = (arm) => html("span", { class: "swatch", style: { background: color(arm) } });
const verdictClass = (report) => `card verdict${report.winner === null ? "" : " won"}`;

export function listPage({ experiments, problems }) {
  const advice = "None yet. Make one with: regretless experiment create headline --arms a,b";
  const cards = [...experiments.map(summary), ...problems.map((words) => html("p", { class: "card" }, words))];
  return [html("h1", {}, "Experiments"), ...(cards.length ? cards : [faint(advice)])];
}

function summary(report) {
  const shares = report.arms.map(({ share }, arm) =>
    html("span", { style: { flexGrow: share, background: color(arm) } }),
  );
  return html(
    "a",
    { class: verdictClass(report), href: `#${report.name}` },
    html("h2", {}, report.name),
    html("p", {}, report.sentence),
    html("div", { class: "split" }, shares),
    faint(`${report.arms.length} arms · ${count(report.decisions)} decisions · ${count(report.rewards)} rewards`),
  );
}

export function experimentPage(report, history, setStatus) {
  const { settings, arms } = report;
  const [low, high] = settings.reward_range;
  const format = low === 0 && high === 1 ? percent : figure;
  const confidence = percent(1 - settings.alpha);
  const legend = () =>
    html("div", { class: "legend" }, arms.map(({ arm }, index) => html("span", {}, swatch(index), arm)));
  const chartCard = (title, note, points, draw) =>
    html("section", { class: "card" }, html("h2", {}, title), faint(note),
      points.length ? [draw(points, arms, format), legend()] : html("p", {}, "Nothing to show yet."));

  return [
    html("div", {}, html("h1", {}, report.name),
      faint(`${settings.algorithm} · ${percent(settings.explore)} forced exploration · `,
        `reward window ${duration(settings.reward_window)}`)),
    html("section", { class: verdictClass(report) },
      html("p", { class: "sentence" }, report.sentence),
      faint(`From ${count(report.matured_decisions)} matured decisions, with ${confidence} `,
        "confidence however often you look."),
      report.moved && html("p", {}, "This experiment has moved to another store.")),
    figures(report, format),
    html("section", { class: "card" }, armTable(report, format, setStatus)),
    html("div", { class: "charts" },
      chartCard("Traffic share", "How each stretch of decisions was split.", history.traffic, trafficChart),
      chartCard("Reward", `Each arm's estimate so far, with ${confidence} bounds.`, history.rewards, rewardChart)),
  ];
}

function figures(report, format) {
  const tile = (label, value, note) =>
    html("div", { class: "card" }, faint(label), html("strong", {}, value), faint(note));
  const lead = (value) => (value > 0 ? "+" : "") + figure(format === percent ? 100 * value : value);
  const { gain } = report;
  const unit = format === percent ? " points" : "";
  return html("div", { class: "figures" },
    tile("Decisions", count(report.decisions), `${count(report.open_decisions)} still open`),
    tile("Rewards", count(report.rewards), `${count(report.late_rewards)} too late to count`),
    tile("Gain over an even split", gain ? lead(gain.value) + unit : "–",
      gain ? `${lead(gain.low)} to ${lead(gain.high)}` : "no estimate"));
}

function armTable(report, format, setStatus) {
  const columns = {
    Decisions: (arm) => count(arm.decisions),
    Share: (arm) => percent(arm.share),
    Rewards: (arm) => count(arm.rewards),
    "Mean reward": (arm) => (arm.mean_reward === null ? "–" : format(arm.mean_reward)),
    "Estimate and bounds": ({ estimate: e }) =>
      e ? `${format(e.value)} (${format(e.low)} to ${format(e.high)})` : "–",
  };
  const active = report.arms.filter((arm) => arm.status === "active").length;

  function row(arm, index) {
    const isActive = arm.status === "active";
    const badges = [
      arm.arm === report.winner && "winner",
      report.verdict.ruled_out.includes(arm.arm) && "ruled out",
      !isActive && arm.status,
    ].filter(Boolean);
    const verb = isActive ? "Pause" : "Resume";
    const button = html("button", {
      id: `arm-${index}`,
      "aria-label": `${verb} ${arm.arm}`,
      disabled: report.moved || (isActive && active === 1),
      onclick: () => setStatus(arm.arm, isActive ? "paused" : "active"),
    }, verb);
    return html("tr", {},
      html("th", { scope: "row" }, swatch(index), html("bdi", {}, arm.arm),
        badges.map((badge) => html("span", { class: `badge ${badge}` }, badge))),
      Object.entries(columns).map(([label, text]) => html("td", { "data-label": label }, text(arm))),
      html("td", {}, arm.status !== "retired" && button));
  }

  const header = ["Arm", ...Object.keys(columns), ""].map((label) => html("th", {}, label));
  return html("table", {}, html("thead", {}, html("tr", {}, header)), html("tbody", {}, report.arms.map(row)));
}

function duration(seconds) {
  const units = Object.entries({ d: 86400, h: 3600, m: 60 });
  const [unit, length] = units.find(([, length]) => seconds % length === 0) ?? ["s", 1];
  return `${seconds / length}${unit}`;
}
