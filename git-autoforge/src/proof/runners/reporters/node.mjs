// The reporter by which Autoforge learns the result of each test of `node --test`.

import { resolve } from 'node:path';
import { record } from './record.cjs';

/** @param {AsyncIterable<{type: string, data: any}>} events */
export default async function* report(events) {
  /** @type {{title: string, hasSubtests: boolean}[]} The tests that have started, outermost first. */
  const open = [];
  /** @type {Map<string, string>} */
  const printed = new Map();
  // A test that a helper defines has the helper's file, so the file that is running is noted.
  let running = '';
  const given = new Set(process.argv.slice(1).map((path) => resolve(path)));
  for await (const { type, data } of events) {
    const isFile = data.nesting === 0 && !!data.file && resolve(data.name ?? '') === data.file;
    if (given.has(data.file) && (type === 'test:start' || !running)) running = data.file;
    const file = isFile || !running ? data.file : running;
    if (type === 'test:dequeue' && isFile) record(file, [], 'started');
    if (type === 'test:stderr') printed.set(data.file, (printed.get(data.file) ?? '') + data.message);
    if (type === 'test:start') {
      open.length = data.nesting;
      open.forEach((parent) => (parent.hasSubtests = true));
      open.push({ title: data.name, hasSubtests: false });
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    // A file is itself reported if it has no test, or fails outside of its tests.
    if (isFile) {
      if (type === 'test:fail') record(file, [], 'not-loaded', { message: printed.get(file)?.slice(-8000) });
      continue;
    }
    const titles = [...open.slice(0, data.nesting).map((test) => test.title), data.name];
    const error = data.details?.error;
    const isGroup = data.details?.type === 'suite' || open[data.nesting]?.hasSubtests;
    const cause = error?.cause ?? error;
    const failure = {
      assertion: cause?.code === 'ERR_ASSERTION' || cause?.name === 'AssertionError',
      message: `${cause?.name}: ${cause?.message ?? cause}`,
      stack: cause?.stack,
    };
    const isSet = (/** @type {unknown} */ flag) => flag !== undefined && flag !== false;
    if ([data.skip, data.todo, data.expectFailure].some(isSet)) record(file, titles, 'skipped');
    else if (!error && !isGroup) record(file, titles, 'passed');
    else if (error?.failureType === 'testCodeFailure') record(file, titles, 'failed', failure);
    else if (error && error.failureType !== 'subtestsFailed') record(file, titles, 'errored', failure);
  }
}
