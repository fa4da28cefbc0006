expect('the heading', text('h1'), 'This address does not open the page');
expect('what to do', text('code'), 'stoker page');
await audit('a stale address');
