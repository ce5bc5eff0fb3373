// Text from the cluster is only ever assigned to textContent or a title, or encoded into a link.

/** Three of the service's heartbeats. */
const SILENCE_MS = 15_000;
const STATES = { syncing: 'Loading', live: 'Live', stale: 'Stale', stopped: 'Stopped', disconnected: 'Disconnected' };
const ROLLOUT_STATES = { done: 'Rolled out', waiting: 'Rolling out', error: 'Failed' };

const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

function setTexts(root, texts) {
  for (const [selector, text = ''] of Object.entries(texts)) {
    const element = root.querySelector(selector);
    if (element.textContent !== text) element.textContent = text;
  }
}

/** Keeps the elements of items that remain, so that an update takes neither the focus nor a selection away. */
function renderList(parent, template, items, update) {
  const keyOf = ({ cluster, namespace, name }) => `${cluster}/${namespace}/${name}`;
  const elements = new Map([...parent.children].map((element) => [element.dataset.key, element]));
  const keys = new Set(items.map(keyOf));
  for (const [key, element] of elements) if (!keys.has(key)) element.remove();
  let next = parent.firstElementChild;
  for (const item of items) {
    const element = elements.get(keyOf(item)) ?? fromTemplate(template);
    Object.assign(element.dataset, { key: keyOf(item), cluster: item.cluster });
    update(element, item);
    if (element === next) next = next.nextElementSibling;
    else parent.insertBefore(element, next);
  }
}

function healthOf({ ready, status }) {
  if (ready && status === 'Running') return 'good';
  return /Err|BackOff|Failed|Invalid/.test(status) ? 'bad' : 'busy';
}

function updateDot(element, pod) {
  element.dataset.health = healthOf(pod);
  element.title = `${pod.name}: ${pod.status}`;
}

function updateRollout(card, { id, cluster, name, namespace, image, desired, updated, state, message, pods }) {
  card.dataset.state = state;
  card.querySelector('a').href = `pods?${new URLSearchParams({ owner: id })}`;
  card.querySelector('progress').value = desired ? updated / desired : 1;
  setTexts(card, {
    'a.name': name,
    '.namespace': `${cluster} · ${namespace}`,
    '.image': image,
    '.badge': ROLLOUT_STATES[state],
    '.count': `${updated} of ${desired} updated`,
    '.message': message,
  });
  renderList(card.querySelector('.pods'), 'pod', pods, (element, pod) => {
    const isOld = pod.image !== image;
    const status = pod.status === 'Running' && !pod.ready ? 'Not ready' : pod.status;
    updateDot(element, pod);
    element.classList.toggle('old', isOld);
    setTexts(element, { '.name': pod.name, '.detail': healthOf(pod) === 'good' ? (isOld ? 'old image' : '') : status });
  });
}

function updateNode(card, { cluster, name, pods }) {
  card.querySelector('a').href = `pods?${new URLSearchParams({ node: name })}`;
  const count = `${pods.filter(({ ready }) => ready).length} of ${pods.length} ready`;
  setTexts(card, { 'a.name': name, '.namespace': cluster, '.count': count });
  renderList(card.querySelector('.dots'), 'dot', pods, updateDot);
}

function showFreshness({ state, since, reason }) {
  const headline =
    state === 'syncing'
      ? 'There is no data yet: the cluster has not been read.'
      : `This data is stale, and has been since ${new Date(since).toLocaleTimeString()} or earlier.`;
  document.title = state === 'live' ? 'Rollouts' : `Rollouts (${STATES[state].toLowerCase()})`;
  document.body.dataset.state = state;
  byId('warning').hidden = state === 'live';
  setTexts(document, { '#state': STATES[state], '#headline': state === 'live' ? '' : headline, '#reason': reason });
}

function show({ freshness, stale, rollouts, nodes }) {
  showFreshness(freshness);
  document.querySelector('main').hidden = !rollouts;
  if (!rollouts) return;
  byId('no-rollouts').hidden = rollouts.length > 0;
  byId('no-nodes').hidden = nodes.length > 0;
  renderList(byId('rollouts'), 'rollout', rollouts, updateRollout);
  renderList(byId('nodes'), 'node', nodes, updateNode);
  for (const card of document.querySelectorAll('.card'))
    card.classList.toggle('stale', stale.includes(card.dataset.cluster));
}

let currentUntil = Date.now();
let watchdog;

function showDisconnected() {
  showFreshness({ state: 'disconnected', since: currentUntil, reason: 'The service does not answer. Trying again.' });
}

/** A browser reconnects by itself after a cut, but not after silence or a refusal: those end in a new connection. */
function listen() {
  const events = new EventSource('events');
  const restartWatchdog = () => {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => {
      events.close();
      showDisconnected();
      listen();
    }, SILENCE_MS);
  };
  restartWatchdog();
  events.addEventListener('error', showDisconnected);
  events.addEventListener('message', ({ data }) => {
    const overview = JSON.parse(data);
    currentUntil = overview.freshness.state === 'live' ? Date.now() : overview.freshness.since;
    restartWatchdog();
    show(overview);
  });
}

listen();
