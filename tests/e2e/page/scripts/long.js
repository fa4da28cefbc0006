// What would freeze a browser is an element for each line.
await submit(String.raw`
  t:
    steps:
      - run: |
          printf '%020000d far-%s\n' 0 along; echo ::group::first; echo hidden-$?; echo ::endgroup::
          seq -f line-%g- 200000; exit 1
  u:
    needs: t
    if: always()
    steps: [{run: 'yes | head -n 800000; echo beyond-$?'}]`, '-f');
await go('job=1');
await until(() => row('line-200000-') && one('.row.chosen'));
expect('few elements', [one('.log').scrollHeight > 4e6, all('*').length < 1000], [true, true]);
type('input', 'line-123456-');
expect('a search', [inSight(row('line-123457-')), !!row('line-200000-'), text('.tally')], [true, false, '1 of 1']);

const from = row('line-123456-').querySelector('.text');
getSelection().selectAllChildren(from);
await scrollLog(one('.log').scrollTop + 20 * 5000);
getSelection().extend(row('line-128456-').querySelector('.text'), 1);
const clipboardData = new DataTransfer();
document.dispatchEvent(new ClipboardEvent('copy', {clipboardData}));
expect('a long selection is copied whole', clipboardData.getData('text/plain').split('\n').length, 5001);
getSelection().empty();

type('input', 'line-1-');
expect('a group starts folded', !!row('hidden-0'), false);
row('first').querySelector('button').click();
expect('and opens', !!row('hidden-0'));
for (const mode of ['wrapped', 'not wrapped']) {
  type('input', 'far-along');
  expect(`a match far along a line, ${mode}`, [text('.row mark'), inSight(one('.row mark'))], ['far-along', true]);
  having('button', 'Wrap').click();
}

await go('job=2');
await until(() => text('.notice').includes('only part of the log') && one('.step'));
type('input', 'beyond-0');
expect('a search of a part', /^Not found in lines 1 to 800,0\d\d$/.test(text('.tally')));
having('.notice a', 'next part').click();
await until(() => text('.tally').startsWith('1 of 1 in lines 800,0') && inSight(row('beyond-0')));
