// The reporter by which Autoforge learns the result of each test of Jest.

const { record } = require('./record.cjs');

module.exports = class {
  /** @param {{path: string}} file */
  onTestFileStart(file) {
    record(file.path, [], 'started');
  }

  /** @param {{path: string}} file @param {any} result */
  onTestFileResult({ path }, result) {
    if (result.testExecError) record(path, [], 'not-loaded', { message: result.failureMessage });
    for (const test of result.testResults) {
      const titles = [...test.ancestorTitles, test.title];
      const [stack = ''] = test.failureMessages;
      const [detail] = test.failureDetails ?? [];
      const message = stack.split(/\n\s+at /)[0];
      const assertion = !!detail?.matcherResult || /^[^\n]*(expect\(|assert\b|AssertionError)/.test(message);
      if (test.status === 'failed') record(path, titles, 'failed', { assertion, message, stack });
      else if (test.status !== 'passed' || test.failing) record(path, titles, 'skipped');
      else record(path, titles, test.invocations > 1 ? 'flaky' : 'passed');
    }
  }
};
