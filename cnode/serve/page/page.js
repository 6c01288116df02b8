// Traced data and spec text enter the document as text nodes only.
'use strict';

// The worst comes first.
const HEALTH = {
  blind: ['blind', 'bad', 'The node is not connected, or events went unchecked in the last minute.'],
  stopped: ['stopped', 'warn', 'No instance is checking, and some stopped while their process lived.'],
  unmatched: ['matches nothing', 'warn', 'No process has fitted the selector.'],
  waiting: ['waiting', 'warn', 'Its processes are busy. It joins them when they are idle.'],
  checking: ['checking', 'good', 'Instances are checking events.'],
  idle: ['idle', 'faint', 'Its processes have exited, or have satisfied it.'],
  left: ['node left', 'faint', 'The node has left the cluster.'],
};
const [TIME, RATE, VIOLATIONS, GAPS] = [0, 1, 2, 3];
const CHARACTER_WIDTH = 7.3;

const byId = id => document.getElementById(id);
const number = value => value.toLocaleString('en');
const clock = time => new Date(time).toLocaleTimeString('en-GB');
const moment = time => new Date(time).toLocaleString('sv');
const shorten = (text, most) => ([...text].length > most ? [...text].slice(0, most - 1).join('') + '…' : text);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// What has not changed is left alone, so that it keeps the focus and the selection.
function show(id, ...children) {
  const element = byId(id);
  const next = fill(element.cloneNode(), {}, children);
  if (!next.isEqualNode(element)) element.replaceChildren(...next.childNodes);
}

async function get(path) {
  // A relative URL would inherit credentials from the address bar, and fetch refuses those.
  const response = await fetch(new URL(path, location.origin + location.pathname), {signal: AbortSignal.timeout(10000)});
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  return response.json();
}

function period(seconds) {
  const [size, unit] = [[86400, 'days'], [3600, 'h'], [60, 'min']].find(([size]) => seconds >= 2 * size) ?? [1, 's'];
  return `${Math.round(seconds / size)} ${unit}`;
}

const peak = (samples, column) => Math.max(0, ...samples.map(sample => sample[column]));

// Draws the rate as a line, and any other column as bars.
function chart(samples, seconds, columns) {
  const x = sample => (99 - (samples.at(-1)[TIME] - sample[TIME]) / 10 / seconds).toFixed(2);
  const paths = columns.flatMap(column => {
    const top = peak(samples, column) || 1;
    const y = sample => (100 - 92 * sample[column] / top).toFixed(1);
    if (column !== RATE) {
      const bars = samples.filter(sample => sample[column] > 0).map(sample => `M${x(sample)},100V${Math.min(y(sample), 90)}`);
      return svg('path', {class: column === GAPS ? 'bars warn' : 'bars bad', d: bars.join('')});
    }
    if (samples.length === 0) return [];
    const line = 'M' + samples.map(sample => `${x(sample)},${y(sample)}`).join('L');
    return [svg('path', {class: 'area', d: `${line}V100H${x(samples[0])}Z`}), svg('path', {class: 'rate', d: line})];
  });
  return svg('svg', {class: 'chart', viewBox: '0 0 100 100', preserveAspectRatio: 'none', 'aria-hidden': true}, ...paths);
}

function showRates({samples, violation_count, gap_count}) {
  const seconds = Math.max(60, samples.length);
  for (const [id, column] of [['event-chart', RATE], ['violation-chart', VIOLATIONS], ['gap-chart', GAPS]]) {
    show(id, html('span', {class: 'peak'}, `peak ${number(peak(samples, column))}/s`), chart(samples, seconds, [column]),
      html('div', {class: 'axis'}, html('span', {}, `${period(seconds)} ago`), html('span', {}, 'now')));
  }
  show('event-rate', number(samples.at(-1)?.[RATE] ?? 0));
  show('violation-count', html('span', {class: violation_count ? 'bad' : ''}, number(violation_count)));
  show('gap-count', html('span', {class: gap_count ? 'warn' : ''}, number(gap_count)));
}

function showLinks({nodes, receivers}) {
  const badge = (good, text) => html('li', {class: good ? 'badge good' : 'badge bad'}, text);
  show('links',
    ...(nodes.length ? [] : [badge(false, 'no node is attached')]),
    ...nodes.filter(node => !node.left).map(({name, connected, lag}) =>
      badge(connected, `${name} · ${connected ? `lag ${number(Math.round(lag * 1000))} ms` : 'not connected'}`)),
    ...receivers.map(({name, problem}) => badge(!problem, problem ? `${name} · ${problem}` : name)));
}

function propertyRow(row) {
  const [health, tone, meaning] = HEALTH[row.health];
  const count = (value, toneIfAny = '') => html('td', {class: `number ${value ? toneIfAny : 'faint'}`}, number(value));
  const checking = count(row.checking);
  if (row.waiting) checking.append(html('span', {class: 'warn'}, ` + ${number(row.waiting)} waiting`));
  return html('tr', {},
    html('td', {}, row.name), html('td', {class: 'faint'}, row.node),
    html('td', {}, html('span', {class: `badge ${tone}`, title: meaning}, health)),
    count(row.matched), checking, count(row.stopped, 'warn'), count(row.gaps, 'warn'), count(row.violations, 'bad'),
    count(row.samples.at(-1)?.[RATE] ?? 0), html('td', {}, chart(row.samples, 60, [RATE, VIOLATIONS])));
}

function showProperties({properties}) {
  const rank = row => Object.keys(HEALTH).indexOf(row.health);
  properties.sort((a, b) => (b.violations > 0) - (a.violations > 0) || rank(a) - rank(b));
  show('properties', ...properties.map(propertyRow));
}

function showGaps({gaps}) {
  byId('gap-list').hidden = gaps.length === 0;
  show('gaps', ...gaps.reverse().map(({time, node, message}) =>
    html('li', {}, html('span', {class: 'faint'}, `${moment(time)} · ${node} · `), message)));
}

// A process is introduced in the same way whether it has just started or was already running.
const PREFIXES = {send: '', receive: '', start: 'running '};
const caption = ({kind, label}) => (PREFIXES[kind] ?? `${kind} `) + label;

function arrowShape(arrow, x, y) {
  const text = (centre, room) => svg('text', {x: centre, y: y - 7}, shorten(caption(arrow), Math.floor(room / CHARACTER_WIDTH)));
  const [from, to] = [x(arrow.from), x(arrow.to)];
  if (from === to) {
    const mark = arrow.kind === 'exit' ? `M${to - 6},${y - 3}l12,12m0,-12l-12,12` : `M${to},${y - 2}h16v9h-16l6,-3v6l-6,-3`;
    return [svg('path', {class: 'shaft', d: mark}), text(to, x.roomAround(to))];
  }
  const back = to > from ? -9 : 9;
  const shapes = [svg('path', {class: 'shaft', d: `M${from},${y}H${to}`}),
                  svg('path', {class: 'tip', d: `M${to},${y}l${back},-4v8z`}),
                  text((from + to) / 2, Math.abs(to - from) - 12)];
  // A dot stands for a sender that tracing does not name.
  return arrow.from ? shapes : [...shapes, svg('circle', {class: 'tip', cx: from, cy: y, r: 3.5})];
}

function sequenceDiagram({arrows, pid, cause, message}) {
  const processes = [...new Set([pid, ...arrows.flatMap(arrow => [arrow.from, arrow.to])])].filter(Boolean);
  const [step, top] = [34, 58];
  const names = processes.map(process => shorten(process, 20));
  const head = CHARACTER_WIDTH * Math.max(8, ...names.map(name => name.length)) + 12;
  const margin = arrows.some(arrow => arrow.from === arrow.to) ? 150 : head / 2;
  const inlet = arrows.some(arrow => !arrow.from) ? Math.max(215, 400 - 100 * processes.length) : margin;
  const column = Math.max(head + 6, (560 - inlet - margin) / Math.max(1, processes.length - 1));
  const width = inlet + column * Math.max(0, processes.length - 1) + margin;
  const x = process => (process ? inlet + column * processes.indexOf(process) : 8);
  x.roomAround = centre => 2 * Math.min(centre, width - centre);
  const late = cause === 'deadline';
  const height = top + step * (arrows.length + late) - 12;
  const lifelines = processes.map((process, index) => svg('g', {class: 'process'},
    svg('title', {}, process),
    svg('path', {class: 'lifeline', d: `M${x(process)},24V${height}`}),
    svg('rect', {class: 'head', x: x(process) - head / 2, y: 0, width: head, height: 24, rx: 5}),
    svg('text', {x: x(process), y: 16}, names[index])));
  const steps = arrows.map((arrow, index) =>
    svg('g', {class: `arrow ${arrow.kind}${!late && index === arrows.length - 1 ? ' bad' : ''}`},
      svg('title', {}, caption(arrow)), ...arrowShape(arrow, x, top + step * index)));
  if (late) steps.push(svg('g', {class: 'bad'}, svg('text', {x: width / 2, y: height - 24}, message)));
  const diagram = svg('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': 'The last events, as a sequence diagram'},
    ...lifelines, ...steps);
  Object.assign(diagram.style, {minWidth: `${0.7 * width}px`, maxWidth: `${width}px`});
  return html('div', {class: 'sequence'}, diagram);
}

function violationDetails(violation) {
  const {property, pid, signature, node, time, message, late, stopped, file, line, spec, bindings, events} = violation;
  const facts = [pid ? `${pid} ${signature}` : 'across its processes', node, moment(time),
                 late && 'joined late', stopped && 'stopped checking'];
  return [
    html('h3', {}, html('span', {class: 'bad'}, property), `: ${message}`),
    html('p', {class: 'faint'}, facts.filter(Boolean).join(' · ')),
    html('div', {class: 'panes'},
      html('div', {}, html('h2', {}, 'The last events that it saw'), sequenceDiagram(violation),
        html('details', {}, html('summary', {}, 'As text'), html('ol', {}, ...events.map(event => html('li', {}, event))))),
      html('div', {}, html('h2', {}, `${file}:${line}`),
        html('ol', {id: 'spec'}, ...spec.map(([at, text]) =>
          html('li', at === line ? {class: 'failing'} : {}, html('span', {class: 'faint number'}, at), html('span', {}, text)))),
        html('dl', {}, ...bindings.flatMap(([name, value]) => [html('dt', {}, name), html('dd', {}, value)])))),
  ];
}

// The address names the violation that is open. Without one, it is the latest when the first is seen: a
// flood must not replace what someone is reading.
let opened = null;
async function showViolations({violations, violation_count, started}) {
  violations.sort((a, b) => b.id - a.id);
  if (opened?.started !== started) opened = null;
  const id = Number(location.hash.slice(1)) || opened?.id || violations[0]?.id;
  show('kept', violations.length < violation_count ? `· ${number(violations.length)} of ${number(violation_count)}` : '');
  show('violations', ...violations.map(violation => html('li', {},
    html('a', {href: `#${violation.id}`, ...(violation.id === id && {'aria-current': true})},
      html('b', {}, violation.property),
      html('small', {class: 'faint', title: violation.node}, `${clock(violation.time)} · ${violation.pid ?? violation.node}`)))));
  if (!id) return show('violation', html('p', {class: 'faint'}, 'No violation so far.'));
  if (id === opened?.id) return;
  const violation = await get(`api/violations/${id}`);
  opened = {id, started};
  show('violation', ...(violation ? violationDetails(violation) : [html('p', {class: 'faint'}, 'This violation is no longer kept.')]));
}

let taken = null;
async function refresh() {
  let problem = '';
  try {
    const state = await get('api/state');
    taken = state.taken;
    document.title = state.violation_count ? `(${number(state.violation_count)}) monitor_cnode` : 'monitor_cnode';
    show('uptime', `${number(state.events)} events in ${period((state.taken - state.started) / 1000)}`);
    for (const part of [showLinks, showRates, showProperties, showGaps]) part(state);
    await showViolations(state);
    if (state.now - taken > 5000) problem = `The monitor has had no new figures since ${moment(taken)}.`;
  } catch (error) {
    problem = `The monitor does not answer (${error.message}).${taken ? ` These figures are from ${moment(taken)}.` : ''}`;
  }
  show('stale', problem);
  byId('stale').hidden = !problem;
}

addEventListener('hashchange', refresh);
(async function poll() {
  await refresh();
  setTimeout(poll, 1000);
})();
