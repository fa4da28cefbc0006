// Its modules are found through NODE_PATH, in the cache that ./dev fills.
module.exports = [
  require('@eslint/js').configs.recommended,
  {files: ['**/*.js'], languageOptions: {globals: require('globals').browser}},
];
