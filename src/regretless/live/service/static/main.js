// Fetches the page that the address names, and keeps it fresh.

import { experimentPage, listPage } from "./views.js";

const REFRESH = 5000; // milliseconds
const [main, problem, signIn, token] = ["main", "#problem", "#sign-in", "#token"].map((selector) =>
  document.querySelector(selector),
);
let shown = ""; // the data on the page, to leave it alone while nothing changes
let latest = 0;
let timer;

async function call(path, method = "GET", body = undefined) {
  const saved = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(saved && { Authorization: `Bearer ${saved}` }) };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The service does not answer. These figures may be out of date.");
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({ detail: `The service answered ${response.status}.` }));
  if (response.status !== 401 && response.status !== 403) throw new Error(detail);
  sessionStorage.removeItem("token");
  signIn.hidden = false;
  show("", () => []);
  token.focus();
  throw new Error(response.status === 403 ? detail : saved ? "That token is not valid." : "");
}

function show(data, page) {
  if (data === shown) return;
  const focused = document.activeElement.id;
  main.replaceChildren(...page());
  document.getElementById(focused)?.focus();
  shown = data;
}

function complain(message) {
  problem.textContent = message;
  problem.hidden = !message;
}

async function refresh(notice = "") {
  clearTimeout(timer);
  const turn = ++latest;
  const name = location.hash.slice(1);
  const path = `experiments/${encodeURIComponent(name)}`;
  const setStatus = (arm, status) =>
    call(`${path}/arms`, "PATCH", { arm, status }).then(() => refresh(), (error) => refresh(error.message));
  try {
    const data = await Promise.all(name ? [call(path), call(`${path}/history`)] : [call("experiments")]);
    if (turn !== latest) return;
    show(JSON.stringify(data), () => (name ? experimentPage(...data, setStatus) : listPage(...data)));
    document.title = name ? `${name} · regretless` : "regretless";
    complain(notice);
  } catch (error) {
    if (turn !== latest) return;
    complain(error.message);
  }
  if (signIn.hidden) timer = setTimeout(refresh, REFRESH);
}

signIn.onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", token.value.trim());
  token.value = "";
  signIn.hidden = true;
  refresh();
};

window.onhashchange = () => {
  show("", () => []);
  refresh();
};

refresh();
