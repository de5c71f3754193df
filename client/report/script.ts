/** Adds tooltips and the turn chooser; the page is readable without it. It inserts text nodes only, never markup. */
export const SCRIPT = `
const element = (tag, className, ...children) => {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
};

for (const timeline of document.querySelectorAll('.timeline')) {
  const { columns, series, marks } = JSON.parse(timeline.dataset.readout);
  const readout = Object.assign(element('div', 'readout'), { hidden: true });
  document.body.append(readout);
  const columnAt = ({ target, clientX }) => {
    const box = target.closest('.plot')?.getBoundingClientRect();
    const column = box && Math.floor(((clientX - box.left) / box.width) * columns.length);
    return column in columns ? column : null;
  };
  const line = (colour, name, value = '') => element('div', '', element('i', colour), name, element('span', '', value));
  const point = (event) => {
    const column = event.type === 'pointerleave' ? null : columnAt(event);
    readout.hidden = column === null;
    timeline.classList.toggle('pointing', column !== null);
    if (column === null) return;
    timeline.style.setProperty('--pointed', column);
    readout.replaceChildren(
      element('b', '', columns[column]),
      ...series.filter(({ values }) => values[column]).map(({ colour, name, values }) => line(colour, name, values[column])),
      ...marks.filter((mark) => mark.column === column).slice(0, 6).map(({ colour, text }) => line(colour, text)),
    );
    const fits = event.clientX + readout.offsetWidth + 32 < innerWidth;
    readout.style.left = Math.max(0, event.clientX + (fits ? 16 : -16 - readout.offsetWidth)) + 'px';
    readout.style.top = Math.max(0, Math.min(event.clientY, innerHeight - readout.offsetHeight - 8)) + 'px';
  };
  timeline.addEventListener('pointermove', point);
  timeline.addEventListener('pointerleave', point);
  timeline.addEventListener('click', (event) => {
    const column = columnAt(event);
    if (column === null || !chooser) return;
    choose(column + 1);
    chooser.scrollIntoView({ block: 'nearest' });
  });
}

const chooser = document.querySelector('.chooser');
const turns = document.querySelectorAll('template[data-turn]');
let chosen = 1;
function choose(turn) {
  chosen = Math.max(1, Math.min(turns.length, Math.round(turn) || 1));
  document.querySelector('.turn').replaceChildren(turns[chosen - 1].content.cloneNode(true));
  document.querySelector('.chosen').textContent = chosen;
  for (const input of chooser.querySelectorAll('input')) input.value = chosen;
  const timeline = document.querySelector('.timeline');
  timeline.classList.add('choosing');
  timeline.style.setProperty('--chosen', chosen - 1);
}
function follow(hash) {
  const [, turn] = /^#turn-(\\d+)$/.exec(hash) ?? [];
  if (!turn) return;
  choose(Number(turn));
  chooser.closest('section').scrollIntoView();
}
if (chooser) {
  choose(turns.length);
  follow(location.hash);
  addEventListener('hashchange', () => follow(location.hash));
  addEventListener('click', ({ target }) => {
    if (target.dataset.step) choose(chosen + Number(target.dataset.step));
    else if (target.hash === location.hash) follow(target.hash);
  });
  chooser.addEventListener('input', ({ target }) => target.value && choose(Number(target.value)));
  addEventListener('keydown', (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey || event.metaKey || event.target.matches('.chooser input')) return;
    event.preventDefault();
    choose(chosen + step);
  });
}
`;
