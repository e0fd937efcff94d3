// What Autoforge's reporters for JavaScript share. records.rs reads what they write.

const { appendFileSync } = require('node:fs');
const { stripVTControlCharacters } = require('node:util');

const records = String(process.env.AUTOFORGE_RECORDS);

/**
 * @param {string} file
 * @param {string[]} titles Those of the suites around a test, then its own. None for a whole file.
 * @param {'started' | 'passed' | 'flaky' | 'skipped' | 'failed' | 'errored' | 'not-loaded'} status
 * @param {{assertion?: boolean, message?: string, stack?: string}} [failure]
 */
exports.record = (file, titles, status, failure = {}) => {
  const text = (/** @type {unknown} */ it) => stripVTControlCharacters(String(it ?? '')).slice(0, 16000);
  const [message, stack] = [text(failure.message), text(failure.stack)];
  const output = stack.includes(message) ? stack : `${message}\n${stack}`;
  const fields = { file, name: titles.join(' > '), status, assertion: !!failure.assertion, message, stack, output };
  // Cutting a text can leave half of a character, which is not valid JSON for other readers.
  const json = JSON.stringify(fields).replace(/(?<!\\)\\ud[89a-f][0-9a-f]{2}/g, '?');
  appendFileSync(records, `autoforge: test record ${json}\n`);
};
