// A job that failed: its cause, links to its lines, its notes, and that what it wrote stays text.
await submit(String.raw`
  t:
    name: <img src=x onerror=alert(1)>
    steps:
      - name: <script>alert(2)</script>
        run: "echo 'error: <svg onload=alert(5)>'"
      - name: <script>alert(2)</script>
        run: |
          cat > "$GITHUB_STEP_SUMMARY" <<'END'
          ## Tests &amp; *more* &copy; 1 < 2

          | Name | Result |
          |---|--:|
          | ${'`a<b`'} | **bad** |

          - [x] [good](http://127.0.0.1:9/?a=1&b=2) [bad](javascript:alert(3)) [own](v1/status) ![chart](http://127.0.0.1:9/a.png)

          <a href="javascript:alert(3)">x</a><script>alert(6)</script>

          <iframe src=x></iframe>
          END
          echo '::warning file=a.py,line=3,title=<b>Old</b>::<i>deprecated</i>'
          printf '\e[31mred\e[0m \e]8;;javascript:alert(4)\a<b>link</b>\n'
          printf '\e[30mblack \e[38;5;17mnavy \e[38;2;15;18;21mground \e[0;47mon-white \e[33;43msame \e[0;7minverse\e[0m\n'
          printf 'wide\t漢字%.0s' $(seq 60); echo
          seq -f filler-%g 100; echo 'error: <svg onload=alert(5)>'; seq -f after-%g 100; exit 1`, '-f');
const numberOf = async pattern => stoker(`logs 1 | grep -n '${pattern}' | tail -1 | cut -d: -f1`);

await go('job=1');
await until(() => inSight(one('.row.chosen')));
const cause = await numberOf('Z error: <svg');
expect('the cause is in the step that failed', text('.row.chosen .number'), cause);
expect('the title', text('h1'), '<img src=x onerror=alert(1)>');
expect('the cause', text('.quote.cause pre'), 'error: <svg onload=alert(5)>');
for (const time of ['once', 'again']) {
  await scrollLog(0);
  expect(`scrolled away ${time}`, inSight(one('.row.chosen')), false);
  one('.quote.cause a').click();
  await until(() => inSight(one('.row.chosen')));
}
expect('its address', location.hash, `#job=1&line=${cause}`);

row('after-2').querySelector('.number').dispatchEvent(new MouseEvent('click', {bubbles: true, cancelable: true, shiftKey: true}));
const chosen = () => all('.row.chosen .text').map(line => line.textContent).join();
expect('Shift makes a range', [location.hash, chosen()], [`#job=1&line=${cause}-${+cause + 2}`, 'error: <svg onload=alert(5)>,after-1,after-2']);
await go(`job=1&line=${cause - 51}-${cause - 50}`);
await until(() => chosen() === 'filler-50,filler-51' && inSight(one('.row.chosen')));

await until(() => one('.markdown table'));
expect('a heading', [text('.markdown h4'), text('.markdown h4 em')], ['Tests & more © 1 < 2', 'more']);
expect('a table', [text('.markdown td code'), text('.markdown td.right strong')], ['a<b', 'bad']);
expect('links', all('.markdown a').map(link => link.href), ['http://127.0.0.1:9/?a=1&b=2', 'http://127.0.0.1:9/a.png']);
expect('HTML', text('.markdown').includes('<a href="javascript:alert(3)">x</a><script>alert(6)</script><iframe src=x></iframe>'));

const warning = one('.box.warning');
expect('an annotation', ['strong', 'code', 'pre'].map(part => warning.querySelector(part).textContent), ['<b>Old</b>', 'a.py:3', '<i>deprecated</i>']);
warning.querySelector('button').click();
await until(() => inSight(one('.row.warning.chosen')));
expect('colours', [having('.text span', 'red').style.color, !!row('red <b>link</b>')], ['rgb(255, 122, 112)', true]);
expect('markup', all('body :is(img, script, svg, iframe, b, i, [href^=javascript])').length, 0);

// axe-core cannot tell what lies under a row, and would pass over it.
const channels = colour => colour.match(/[\d.]+/g).slice(0, 3).map(part => ((part / 255 + 0.055) / 1.055) ** 2.4);
const light = colour => channels(colour).reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
const coloured = [...row('black navy ground on-white same inverse').querySelectorAll('.text span')];
expect('colours that can be read', coloured.map(span => {
  const ratio = light(span.style.color) / light(span.style.backgroundColor || getComputedStyle(one('.console')).backgroundColor);
  return Math.max(ratio, 1 / ratio) >= 4.5;
}), Array(6).fill(true));
await audit('a failed job');

await host.screen(390, 'light');
await frame();
expect('the log has a phone\'s width', one('.log').clientWidth > 340 && one('.log').scrollWidth === one('.log').clientWidth);
const boxes = all('.sheet .row').map(element => element.getBoundingClientRect());
expect('wrapped lines do not overlap', boxes.every((box, index) => index === 0 || box.top >= boxes[index - 1].bottom));
await host.screen(1280, 'light');

for (const address of ['job=99', 'run=99', 'nonsense', 'job=1x']) {
  await go(address);
  await until(() => text('h1') === 'Not found');
}
const folded = await numberOf('shell: ');
await go(`job=1&line=${folded}`);
await until(() => inSight(one('.row.chosen')) && text('.row.chosen').includes('shell: ') && one('.quote a'));
expect('a link into a folded group wins over the cause', text('.row.chosen .number'), folded);
await host.screen(1280, 'light', 500);
await frame();
expect('it stays in sight when the view shrinks', inSight(one('.row.chosen')));
await go('job=1&line=99999');
await until(() => text('.notice').includes('has no line 99,999'));

await go('runs');
await shell('rm -r "$STOKER_DIR/jobs/local-1"');
await go('job=1');
await until(() => having('.row.warning', 'The runner has no log of this job'));
