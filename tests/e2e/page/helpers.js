// What the scripts of the page's tests can use. A check that fails is printed, and so fails the test.

const one = selector => document.querySelector(selector);
const all = selector => [...document.querySelectorAll(selector)];
const text = selector => one(selector)?.textContent ?? '';
const having = (selector, words) => all(selector).find(element => element.textContent.includes(words));
const frame = () => new Promise(resume => requestAnimationFrame(() => requestAnimationFrame(resume)));

// The methods at the end of browser.py's Browser.
globalThis.answers = [];
const host = new Proxy({}, {
  get: (_, name) => (...values) => new Promise(resolve => askHost(JSON.stringify([answers.push(resolve) - 1, name, ...values]))),
});

function expect(what, actual, wanted = true) {
  if (JSON.stringify(actual) !== JSON.stringify(wanted)) console.log(`${what}: ${JSON.stringify(actual)}, not ${JSON.stringify(wanted)}`);
}

// Waits for the page to change until the test holds. It gives up before the harness does, to say what it waited for.
const until = test => new Promise((resolve, reject) => {
  const waiting = new AbortController();
  const timer = setTimeout(() => reject(new Error(`waited in vain for ${test}, at ${document.body.innerText.replace(/\s+/g, ' ').slice(0, 1500)}`)),
    globalThis.longestWait ?? 90_000);
  const look = () => {
    const result = test();
    if (!result) return;
    observer.disconnect();
    waiting.abort();
    clearTimeout(timer);
    resolve(result);
  };
  const observer = new MutationObserver(look);
  observer.observe(document, {subtree: true, childList: true, attributes: true, characterData: true});
  addEventListener('scroll', look, {capture: true, signal: waiting.signal});
  look();
});

async function shell(script) {
  const {code, output, errors} = await host.shell(script);
  if (code !== 0) throw new Error(`${script}: ${output}${errors}`);
  return output.trim();
}

const stoker = words => shell(`"$STOKER" ${words}`);
const openGate = () => shell('puppet open');

// With the flag -f it waits for the run, however that ends.
async function submit(jobs, flags = '', header = 'name: CI\non: push') {
  const workflow = `${header}\njobs:${jobs.replace(/^( {2}[\w-]+:)$/gm, '$1\n    runs-on: self-hosted')}`;
  await shell(`cat > ci.yml <<'WORKFLOW'\n${workflow}\nWORKFLOW\n"$STOKER" submit ${flags} ci.yml > /dev/null || [ $? = 1 ]`);
}

function go(address) {
  location.hash = address;
  return new Promise(resume => addEventListener('hashchange', resume, {once: true}));
}

function type(selector, value) {
  one(selector).value = value;
  for (const kind of ['input', 'change']) one(selector).dispatchEvent(new Event(kind, {bubbles: true}));
}

const row = words => all('.sheet .row').find(element => element.querySelector('.text').textContent === words);
const step = name => having('.step', name);
const isOpen = element => element?.getAttribute('aria-expanded') === 'true';

function inSight(element) {
  if (!element) return false;
  const [own, log] = [element, one('.log')].map(box => box.getBoundingClientRect());
  return own.top >= log.top - 1 && own.bottom <= log.bottom + 1 && own.left >= log.left - 1 && own.left < log.right;
}

async function scrollLog(top) {
  one('.log').scrollTop = top;
  await frame();
}

// In both schemes and at both widths: axe-core finds nothing serious, and nothing sticks out sideways.
async function audit(what) {
  if (!globalThis.axe) await host.load_axe();
  for (const [width, scheme] of [[390, 'dark'], [1280, 'light']]) {
    await host.screen(width, scheme);
    await frame();
    const {violations} = await axe.run({resultTypes: ['violations'], preload: false});
    expect(`axe on ${what}, ${width} ${scheme}`, violations.filter(found => ['serious', 'critical'].includes(found.impact))
      .map(found => `${found.id}: ${found.nodes[0].html} ${found.nodes[0].failureSummary}`), []);
    expect(`too wide in ${what} at ${width}`,
      all('html, main, .job-main').filter(box => box.scrollWidth > box.clientWidth).map(box => box.nodeName), []);
  }
}
