// Parses Markdown away from the page, which a text that takes the parser very long would otherwise freeze.
import './marked.umd.js';

const {marked} = /** @type {any} */ (globalThis);
onmessage = event => postMessage(marked.lexer(event.data, {...marked.getDefaults(), mangle: false}));
